"""Slide CountFormer over a photo, at the paper's scale or at one that suits the objects."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from counting.core.detection import Detection, WeightsIdentity, compact
from counting.core.options import Options
from counting.core.photo import Photo
from counting.engine.context import ModelContext
from counting.engine.tiles import Mosaic, Window, grid_for
from counting.methods.countformer.network import DENSITY_GAIN, GRID, CountFormer
from counting.methods.peaks import local_maxima, suppress

# Lengths here are in cells of the density map, four to a decoder cell.
WINDOW = 4 * GRID
PAPER_STRIDE, QUICK_STRIDE = 32, 76
BEST_SIDE, LEAST_SIDE = 12.0, 9.5  # of an object: what to aim for, and what needs no second pass
SMALLEST_CELL = 0.55  # pixels of the photo
MOST_PASSES = 3
FAINT = 0.001  # objects per cell that are too few to measure a size from
HAZE = 0.05  # objects per object-sized area that are too few to count


@dataclass(frozen=True)
class Pass:
    density: Tensor  # (H, W)
    log_sides: Tensor | None  # (2, H, W)
    cell: np.ndarray  # its width and height in pixels of the photo

    @property
    def side(self) -> float | None:
        """The typical object's, if there are objects and the network measures them."""
        weights = self.density * (self.density >= FAINT)
        if self.log_sides is None or weights.sum() < 0.5:
            return None
        return float(((self.log_sides.mean(0) * weights).sum() / weights.sum()).exp())


def _starts(length: int, stride: int, even: bool) -> list[int]:
    """The last window is flush with the edge."""
    starts = [*range(0, length - WINDOW, stride), length - WINDOW]
    return np.linspace(0, starts[-1], len(starts)).round().astype(int).tolist() if even else starts


def slide(
    network: CountFormer, photo: Photo, cell: float, paper: bool, context: ModelContext
) -> Pass:
    grid_for(photo.size, 4 * cell, 1)  # refuses a photo that needs too many cells
    columns, rows = (max(WINDOW, round(length / cell)) for length in photo.size)
    stride = PAPER_STRIDE if paper else QUICK_STRIDE
    windows = [
        Window(row, column, WINDOW, WINDOW)
        for row in _starts(rows, stride, not paper)
        for column in _starts(columns, stride, not paper)
    ]
    tiles = [
        w.tile((rows, columns), photo.size, 1)._replace(width=network.window, height=network.window)
        for w in windows
    ]
    shared = (
        context.features(photo, network.backbone, tiles, True, network.eight_bit)
        if network.frozen
        else iter(())
    )
    mosaic = Mosaic(
        (rows, columns),
        1,
        3 if network.frozen else 1,
        0 if paper else WINDOW - stride,
        context.device,
    )
    batch = max(2, context.batch_size(GRID**2))
    for start in range(0, len(tiles), batch):
        chosen = tiles[start : start + batch]
        if network.frozen:
            features = torch.stack([next(shared) for _ in chosen]).float()
        else:
            context.report(start, len(tiles))
            features = network.encode(context.pixels(photo, chosen).to(context.device))
        density, log_sides = network(features)
        maps = avg_pool2d(density[:, None], 4) * 16 / DENSITY_GAIN
        if log_sides is not None:
            maps = torch.cat(
                [maps, interpolate(log_sides, scale_factor=4, mode="bilinear") + np.log(4)], 1
            )
        for window, one in zip(windows[start : start + batch], maps, strict=True):
            mosaic.add(window, one)
    maps = mosaic.finish()
    return Pass(
        maps[0], maps[1:] if network.frozen else None, np.divide(photo.size, (columns, rows))
    )


def best_pass(network: CountFormer, photo: Photo, fixed_scale: bool, context: ModelContext) -> Pass:
    """Start at the paper's scale, where the short side fills a window, and enlarge small objects."""
    cell = min(photo.size) / WINDOW
    if fixed_scale or not network.frozen:
        return slide(network, photo, cell, True, context)
    for _ in range(MOST_PASSES):
        seen = slide(network, photo, cell, False, context)
        if (side := seen.side) is None:
            finer = cell / 3 if cell > 3 * 3.5 else cell  # objects may be too small to have shown
        else:
            finer = max(cell * side / BEST_SIDE, SMALLEST_CELL) if side < LEAST_SIDE else cell
        if finer > cell * 0.85:
            break
        cell = finer
    return seen


def _network(options: Options, context: ModelContext) -> tuple[CountFormer, WeightsIdentity]:
    return context.network(CountFormer, options.method, options.weights, options.asked_backbone)


def expected_tiles(photo: Photo, options: Options) -> tuple[int, int]:
    """The objects' size is not known yet, so they are taken to be small."""
    return math.ceil(math.prod(photo.size) / (QUICK_STRIDE * 2) ** 2) + 4, GRID**2


def identify(options: Options, context: ModelContext) -> tuple[str, WeightsIdentity]:
    network, weights = _network(options, context)
    return network.backbone, weights


def detect(photo: Photo, options: Options, context: ModelContext) -> Detection:
    network = _network(options, context)[0]
    seen = best_pass(network, photo, options.fixed_scale, context)
    side = seen.side
    density = seen.density
    if network.frozen:  # a large empty area would add up its faint haze
        density = density * (density * (side or BEST_SIDE) ** 2 >= HAZE)
    if density.sum() < 0:
        density = torch.zeros_like(density)
    size = (side or 0) * float(seen.cell.mean())
    kept, raw = (compact(one.cpu().numpy()) for one in (density, seen.density))
    return Detection(density=kept, raw_density=raw, extent=(0, 0, *photo.size), object_size=size)


def find_examples(photo: Photo, context: ModelContext, most: int) -> np.ndarray:
    """Boxes around the objects that CountFormer is surest of: whole, typical and apart."""
    seen = best_pass(context.network(CountFormer, "countformer", None)[0], photo, False, context)
    if (side := seen.side) is None or seen.log_sides is None:
        return np.zeros((0, 4))
    reach = max(1, round(side / 5))
    mass = avg_pool2d(seen.density[None], 2 * reach + 1, 1, reach, divisor_override=1)[0]
    cells, offsets = local_maxima(mass, float(mass.max()) / 4)
    columns, rows = torch.from_numpy(cells).to(mass.device).T
    sides = seen.log_sides[:, rows, columns].T.exp().cpu().numpy()
    centres = cells + 0.5 + offsets
    boxes = np.hstack([centres - sides / 2, centres + sides / 2]) * np.tile(seen.cell, 2)
    whole = (boxes[:, :2] > 0).all(1) & (boxes[:, 2:] < photo.size).all(1)
    oddness = np.abs(np.log(sides).mean(1) - np.log(side))
    scores = (
        mass[rows, columns].cpu().numpy().clip(max=0.8) * np.exp(-2 * oddness) * (0.5 + 0.5 * whole)
    )
    chosen = suppress(centres, scores, np.full(len(centres), 1.5 * side))[:most]
    chosen = chosen[scores[chosen] >= 0.5 * scores.max()]
    return boxes[chosen].clip(0, np.tile(photo.size, 2)).round(1)
