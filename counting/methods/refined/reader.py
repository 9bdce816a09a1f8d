"""Run the head over the windows of one view, for one set of examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, pixel_shuffle, pixel_unshuffle

from counting.core.geometry import box_sides, typical_shape, typical_side
from counting.core.lesson import LOOK_WIDTH
from counting.core.model import Box
from counting.core.objects import Objects
from counting.core.progress import Preview
from counting.engine.precision import mixed_precision
from counting.engine.tiles import Mosaic, Window
from counting.methods.peaks import local_maxima, suppress
from counting.methods.refined.looks import look_maps, looks_at
from counting.methods.refined.maps import Maps
from counting.methods.refined.similarity import Examples, likeness_map
from counting.methods.refined.survey import Survey, take_survey
from counting.methods.refined.views import View

CROSS = [1, 3, 4, 4, 5, 7]  # parts of a box
CLEAR_PEAK = 0.08  # a window that is read alone is only a sample, so fainter peaks are left out
SURE_PEAK, MOST_FOUND_HERE = 0.45, 3
OTHER_GRID, RIVAL_SIZES = 0.9, 2
LEAST_LIKENESS = 0.5
BARE_SHARE = 0.15  # of the faintest example's contrast, under which a window is bare ground


@dataclass(frozen=True, eq=False)
class Reader:
    view: View
    source: View  # of the photo with the boxes, which may be the same
    boxes: np.ndarray
    unwanted: np.ndarray  # boxes in `source`
    unwanted_here: np.ndarray  # and in `view`, if that is another photo
    weights: str  # their digest
    found_here: np.ndarray = field(
        default_factory=lambda: np.zeros((0, 4))
    )  # more examples, in `view`
    _looks: dict[Window, Tensor] = field(default_factory=dict)

    @cached_property
    def shape(self) -> np.ndarray:
        """The examples' typical width and height, in cells."""
        return typical_shape(self.boxes) / self.source.cell

    @cached_property
    def _examples(self) -> Examples:
        def gather(view: View, boxes: np.ndarray, role: int) -> tuple[Tensor, ...]:
            sizes = torch.tensor(box_sides(boxes) / view.cell, dtype=torch.float32, device=device)
            return view.describe(boxes), sizes, torch.full_like(sizes[:, 0], role)

        device = self.view.context.device
        drawn = (
            (self.source, self.boxes, 1),
            (self.view, self.found_here, 1),
            (self.source, self.unwanted, -1),
            (self.view, self.unwanted_here, -1),
        )
        gathered = [gather(view, boxes, role) for view, boxes, role in drawn if len(boxes)]
        return Examples(*(torch.cat(part)[None] for part in zip(*gathered, strict=True)))

    @cached_property
    def colour(self) -> np.ndarray:
        """The examples' own, in 0 to 255: of their centres and the middles of their sides."""
        return (
            255 * self._examples.parts[0, : len(self.boxes), CROSS, -3:].mean((0, 1)).cpu().numpy()
        )

    def _examples_for(self, batch: Tensor) -> Examples:
        return Examples(*(part.expand(len(batch), *part.shape[1:]) for part in self._examples))

    @cached_property
    def surveyed(self) -> list[Window]:
        """The windows of `source` that are sure to hold objects."""
        return self.source.distinct_homes(self.boxes)

    @cached_property
    def _survey(self) -> Survey:
        features, guesses, head = [], [], self.view.head
        view, windows = self.source, self.surveyed
        if len(self.found_here):
            view, windows = self.view, self.view.distinct_homes(self.found_here)
        for seen, colours in view.look(windows):
            examples = self._examples_for(seen)
            with self._precision():
                guesses.append(head.glance(seen, colours, examples).guess)
            features.append(seen)
        all_seen, guess = (torch.cat(part).flatten(0, 1)[None] for part in (features, guesses))
        return take_survey(all_seen, guess, self._examples)

    def _precision(self) -> torch.autocast:
        return mixed_precision(self.view.context.device, self.view.head.scale.eight_bit)

    @cached_property
    def _least_contrast(self) -> float:
        contrasts = []
        for box, home in zip(self.boxes, self.source.homes(self.boxes), strict=True):
            corners = (box.reshape(2, 2) / self.source.cell - (home.column, home.row)).clip(0) * 2
            left, top, right, bottom = corners.astype(int).ravel()
            inside = self.source.contrast(home)[top : bottom + 1, left : right + 1]
            contrasts.append(float(inside.max()) if inside.numel() else 0)
        return BARE_SHARE * min(contrasts)

    def _is_bare(self, window: Window) -> bool:
        skips = self.view.head.scale.skips_bare_ground and len(self.view.windows) > 1
        return skips and bool(self.view.contrast(window).max() < self._least_contrast)

    def read(self, windows: Sequence[Window]) -> Iterator[tuple[Window, Tensor]]:
        """The packed Maps of each window but the bare ones, from the cache where they are kept."""
        view, context = self.view, self.view.context
        about = (
            "maps", self.weights, view.photo.key, view.grid, self.source.photo.key, self.source.grid,
            *(one.tobytes() for one in (self.boxes, self.found_here, self.unwanted, self.unwanted_here)),
        )  # fmt: skip
        known = {
            one: [context.caches.recall((*about, one, part)) for part in (0, 1)] for one in windows
        }
        cached = {
            one: pair for one, pair in known.items() if all(part is not None for part in pair)
        }
        missing = dict.fromkeys(
            one for one in windows if one not in cached and not self._is_bare(one)
        )
        fresh = (
            pair
            for batch in view.look(list(missing))
            for pair in zip(*self._run(*batch), strict=True)
        )
        for window in windows:
            if window in missing:
                cached[window] = [part.clone() for part in next(fresh)]
                for number, part in enumerate(cached[window]):
                    context.remember((*about, window, number), part)  # type: ignore[arg-type]
            if window in cached:
                maps, self._looks[window] = cached.pop(window)  # type: ignore[assignment]
                yield window, maps  # type: ignore[misc]

    def _run(self, features: Tensor, colours: Tensor) -> tuple[Tensor, Tensor]:
        """A batch's packed Maps, and its looks."""
        head, examples, survey = self.view.head, self._examples_for(features), self._survey
        with self._precision():
            glance = head.glance(features, colours, examples)
            seen = head(glance, features, colours, examples, survey)
            likeness = likeness_map(glance.cells, examples).unflatten(2, features.shape[1:3])
            looks = look_maps(glance.cells, seen.hidden, colours)
        likeness = interpolate(likeness, scale_factor=2, mode="bilinear")
        centres = pixel_unshuffle(seen.centres.sigmoid()[:, None], 2)
        maps = Maps(centres, seen.density[:, None], seen.log_size[:, None], likeness)
        return torch.cat(maps, 1), looks

    def with_looks(self, peaks: Objects) -> Objects:
        """Each peak's, from the nearest window that has been read."""
        looks, windows = np.zeros((len(peaks), LOOK_WIDTH), np.int8), list(self._looks)
        if len(peaks):
            centres = self.view.bounds(windows).reshape(-1, 2, 2).mean(1) / self.view.cell
            cells = peaks.points / self.view.cell
            homes = KDTree(centres).query(cells)[1]
            for home in np.unique(homes):
                window, rows = windows[home], homes == home
                looks[rows] = looks_at(
                    self._looks[window], cells[rows] - (window.column, window.row)
                )
        return peaks.with_columns(looks=looks)

    def blend(self, windows: Sequence[Window], preview: Preview | None = None) -> Maps:
        """The whole view's maps, which are zero outside these windows."""
        view, context = self.view, self.view.context
        mosaic = Mosaic(view.grid, 2, 7, view.head.scale.overlap, context.device)
        for window, maps in self.read(windows):
            mosaic.add(window, maps)
            if preview and len(windows) > 1:
                peaks = self.peaks(Maps.unpack(maps), window)
                preview(peaks[peaks["peak"] >= view.head.thresholds.usual_cut].points.tolist())
        return Maps.unpack(mosaic.finish())

    def peaks(self, maps: Maps, window: Window | None = None) -> Objects:
        """The objects in the maps of the view or of one window, with their `peak` and `likeness`."""
        view, thresholds = self.view, self.view.head.thresholds
        heat = pixel_shuffle(maps.centres, 2)
        heat = avg_pool2d(heat, 3, 1, 1, count_include_pad=False).lerp(heat, 0.5)[0]
        places, offsets = local_maxima(heat, max(thresholds.faintest, CLEAR_PEAK * bool(window)))
        columns, rows = torch.from_numpy(places).to(heat.device).T
        log_size, likeness = (one[0, rows // 2, columns // 2].cpu().numpy() for one in maps[2:])
        cells = (places + 0.5 + offsets) / 4 + ((window.column, window.row) if window else 0)
        sides, heights = np.exp(log_size.clip(-5, 5)), heat[rows, columns].cpu().numpy()
        shape = self.shape * view.cell
        peaks = Objects.at(
            (cells * view.cell).round(2),
            (np.outer(sides * view.cell_side, shape) / np.sqrt(shape.prod())).round(1).clip(0.1),
            peak=heights,
            likeness=likeness,
            cells=sides,
        )
        return peaks[suppress(cells, heights, thresholds.clash * sides)]

    def settled(self) -> "Reader":
        """With borrowed examples, this photo's clearest objects join them."""
        if self.view is self.source or not self.view.head.scale.settles:
            return self
        peaks = self.sample(self.view.busiest)
        peaks = peaks[suppress(peaks.points, peaks["peak"], peaks.sides.min(1))]
        clear = peaks[peaks["peak"] >= SURE_PEAK][:MOST_FOUND_HERE]
        boxes = np.hstack([clear.points - clear.sides / 2, clear.points + clear.sides / 2])
        inside = boxes.clip(0, self.view.photo.size * 2)
        return replace(self, found_here=inside, _looks={}) if len(clear) else self

    def on_another_grid(self) -> "Reader":
        """One whose cells fall elsewhere on the objects, so that its slips are others."""
        rows, columns = (max(3, round(length * OTHER_GRID)) for length in self.view.grid)
        return replace(self, view=replace(self.view, grid=(rows, columns)), _looks={})

    def rival(self, negatives: list[Box]) -> "Reader | None":
        """One that seeks what is not wanted, if that is of the examples' size."""
        boxes = np.reshape(negatives, (-1, 4))
        ratios = np.sqrt(box_sides(boxes).prod(1)) / typical_side(self.boxes)
        if not len(boxes := boxes[(ratios > 1 / RIVAL_SIZES) & (ratios < RIVAL_SIZES)]):
            return None
        swapped = {"boxes": boxes, "unwanted": self.boxes}
        swapped |= {"found_here": self.unwanted_here, "unwanted_here": self.found_here}
        return replace(self, **swapped, _looks={})  # type: ignore[arg-type]

    def look_alikes(self, maps: Maps, peaks: Objects) -> Objects:
        """Places with no peak that resemble the examples, for a correction to raise."""
        view, side = self.view, float(np.sqrt(self.shape.prod()))
        likeness = avg_pool2d(maps.likeness, 3, 1, 1, count_include_pad=False)[0]
        places, offsets = local_maxima(likeness, LEAST_LIKENESS)
        cells, alike = (
            (places + 0.5 + offsets) / 2,
            likeness.cpu().numpy()[places[:, 1], places[:, 0]],
        )
        rows = suppress(cells, alike, np.full(len(cells), 0.7 * side))
        rows = rows[KDTree(peaks.points / view.cell).query(cells[rows])[0] > 0.6 * side]
        return Objects.at(
            (cells[rows] * view.cell).round(2),
            (self.shape * view.cell).round(1).clip(0.1),
            peak=view.head.thresholds.faintest * alike[rows].clip(0, 1),
            likeness=alike[rows],
            cells=side,
        )

    def sample(self, windows: Sequence[Window]) -> Objects:
        """The peaks of windows that are each read alone."""
        found = [self.peaks(Maps.unpack(maps), window) for window, maps in self.read(windows)]
        return Objects.join(found or [Objects.at([], 1, peak=0.0, likeness=0.0, cells=1.0)])
