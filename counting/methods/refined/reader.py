"""Run the head over the windows of one view, for one set of examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, pixel_shuffle, pixel_unshuffle

from counting.core.lesson import LOOK_WIDTH
from counting.core.objects import Objects
from counting.core.progress import Preview
from counting.engine.tiles import Mosaic, Window
from counting.methods.peaks import local_maxima, suppress
from counting.methods.refined.looks import look_maps, looks_at
from counting.methods.refined.maps import Maps
from counting.methods.refined.similarity import likeness_map
from counting.methods.refined.sought import Boxed, Sought
from counting.methods.refined.views import View

CLEAR_PEAK = 0.08  # a window that is read alone is only a sample, so fainter peaks are left out
SURE_PEAK, MOST_FOUND_HERE = 0.45, 3
LEAST_LIKENESS = 0.5
NO_PEAKS = Objects.at([], 1, peak=0.0, likeness=0.0, cells=1.0).with_columns(
    looks=np.zeros((0, LOOK_WIDTH), np.int8)
)


@dataclass(frozen=True, eq=False)
class Reader:
    view: View
    sought: Sought
    weights: str  # their digest
    _looks: dict[Window, Tensor] = field(default_factory=dict, init=False)

    def enlarged(self, times: float) -> "Reader":
        """One that seeks the same in the photo shown so many times as large."""
        return replace(self, view=self.view.enlarged(times))

    def read(self, windows: Sequence[Window]) -> Iterator[tuple[Window, Tensor]]:
        """The packed Maps of each window but the bare ones, from the cache where they are kept."""
        view, context = self.view, self.view.context
        about = "maps", self.weights, view.key, self.sought.key
        known = {
            one: [context.caches.recall((*about, one, part)) for part in (0, 1)] for one in windows
        }
        cached = {
            one: pair for one, pair in known.items() if all(part is not None for part in pair)
        }
        missing = dict.fromkeys(
            one for one in windows if one not in cached and not view.is_bare(one)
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
        head, survey = self.view.head, self.sought.survey
        examples = self.sought.examples_for(features)
        with self.view.precision():
            glance = head.glance(features, colours, examples)
            seen = head(glance, features, colours, examples, survey)
            likeness = likeness_map(glance.cells, examples).unflatten(2, features.shape[1:3])
            looks = look_maps(glance.cells, seen.hidden, colours)
        likeness = interpolate(likeness, scale_factor=2, mode="bilinear")
        centres = pixel_unshuffle(seen.centres.sigmoid()[:, None], 2)
        maps = Maps(centres, seen.density[:, None], seen.log_size[:, None], likeness)
        return torch.cat(maps, 1), looks

    def with_looks(self, peaks: Objects, windows: Sequence[Window] = ()) -> Objects:
        """Each peak's, from the nearest of these windows, or of all that have been read."""
        looks, windows = np.zeros((len(peaks), LOOK_WIDTH), np.int8), windows or list(self._looks)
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
        mosaic = Mosaic(
            view.grid, 2, 7, min(view.layout[1], view.head.scale.overlap), context.device
        )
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
        shape = self.sought.shape * view.cell
        peaks = Objects.at(
            (cells * view.cell).round(2),
            (np.outer(sides * view.cell_side, shape) / np.sqrt(shape.prod())).round(1).clip(0.1),
            peak=heights,
            likeness=likeness,
            cells=sides,
        )
        return peaks[suppress(cells, heights, thresholds.clash * sides)]

    def found_in(self, windows: Sequence[Window]) -> Objects:
        """The peaks of these windows, blended, with their looks."""
        return self.with_looks(self.peaks(self.blend(windows))) if windows else NO_PEAKS

    def samples(self, windows: Sequence[Window]) -> dict[Window, Objects]:
        """The peaks of each window read alone, with their looks."""
        return dict.fromkeys(windows, NO_PEAKS) | {
            window: self.with_looks(self.peaks(Maps.unpack(maps), window), [window])
            for window, maps in self.read(windows)
        }

    def sample(self, windows: Sequence[Window]) -> Objects:
        return Objects.join([NO_PEAKS, *self.samples(windows).values()])

    def around(self, points: np.ndarray) -> Iterator[tuple[list[int], Objects]]:
        """For each window in which some of the points lie most centrally: their numbers, and its peaks."""
        members = defaultdict(list)
        for number, home in enumerate(self.view.homes(np.tile(points, 2))):
            members[home].append(number)
        return zip(members.values(), self.samples(list(members)).values(), strict=True)

    def settled(self) -> "Reader":
        """For borrowed examples: this photo's clearest objects join them."""
        peaks = self.sample(self.view.busiest)
        peaks = peaks[suppress(peaks.points, peaks["peak"], peaks.sides.min(1))]
        if not len(clear := peaks[peaks["peak"] >= SURE_PEAK][:MOST_FOUND_HERE]):
            return self
        boxes = np.hstack([clear.points - clear.sides / 2, clear.points + clear.sides / 2])
        here = Boxed(self.view, boxes.clip(0, self.view.photo.size * 2))
        return replace(self, sought=replace(self.sought, wanted=[*self.sought.wanted, here]))

    def look_alikes(self, maps: Maps, peaks: Objects) -> Objects:
        """Places with no peak that resemble the examples, for a correction to raise."""
        view, side = self.view, self.sought.side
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
            (self.sought.shape * view.cell).round(1).clip(0.1),
            peak=view.head.thresholds.faintest * alike[rows].clip(0, 1),
            likeness=alike[rows],
            cells=side,
        )
