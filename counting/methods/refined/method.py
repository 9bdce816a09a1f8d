"""Run the refined head over a photo, once for each class, and turn its maps into dots."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, max_pool2d, pixel_unshuffle

from counting.geometry import box_sides, typical_side
from counting.images import Photo
from counting.methods.peaks import local_maxima, suppress
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.similarity import Examples, kinship_map
from counting.methods.refined.views import OVERLAP, View, cell_for
from counting.request import DEFAULT_CLASS, Request
from counting.result import DOT, Result
from counting.tiles import Mosaic, compact
from counting.workbench import Workbench

FAINTEST, USUAL_CUT, CLEAREST = 0.08, 0.3, 0.85  # peak heights of confidence 0, 0.5 and 1
LOWEST_CUT, CUT_SHARE = 0.14, 0.6  # see cut_for
KIN_SHARE = 0.92  # of the usual kinship, below which a dot loses confidence
CLASH = 0.3  # two dots closer than this share of their object's side are one object
RESCALE_TRIES = 3


@dataclass(frozen=True)
class Finding:
    """One class in one photo."""

    dots: np.ndarray
    sides: np.ndarray  # of each dot's object, in pixels
    maps: Tensor  # (2, H, W): the density after and before the threshold
    shape: np.ndarray  # the examples' typical width and height

    @property
    def thicknesses(self) -> np.ndarray:
        return self.sides * np.sqrt(self.shape.min() / self.shape.max())


def cut_for(points: np.ndarray, heights: np.ndarray, boxes: np.ndarray) -> float:
    """The height that a peak needs. It is lowered if even the boxed objects give weak peaks."""
    boxed = ((points >= boxes[:, None, :2]) & (points <= boxes[:, None, 2:])).all(2)
    known = (heights * boxed).max(1, initial=0)
    if not known.any():
        return USUAL_CUT
    return float(np.clip(CUT_SHARE * np.median(known[known > 0]), LOWEST_CUT, USUAL_CUT))


def doubt_strangers(confidences: np.ndarray, kinship: np.ndarray) -> np.ndarray:
    """Lower the confidence of dots that are much less like the examples than the sure ones are.

    The head sees one window at a time, and in one without true objects it warms to look-alikes.
    """
    weights = confidences**4 * (confidences >= 0.5)
    if not weights.any():
        return confidences
    usual = max(np.average(kinship, weights=weights), 1e-3)
    return confidences * np.clip(kinship / usual / KIN_SHARE, 0, 1)


def read_windows(head: RefinedHead, view: View, examples: Examples, bench: Workbench) -> Tensor:
    """Seven maps at two values a cell: the centre map's four phases, density, log size and kinship."""
    mosaic = Mosaic(view.grid, 2, 7, OVERLAP, bench.device)
    for window, (features, colours) in zip(
        view.windows, view.look(bench, view.windows), strict=True
    ):
        features = features[None].float()
        seen = head(features, colours[None], examples)
        kin = interpolate(kinship_map(features, examples), scale_factor=2, mode="bilinear")[0]
        mosaic.add(
            window,
            torch.cat(
                [pixel_unshuffle(seen.centres.sigmoid(), 2), seen.density, seen.log_size, kin]
            ),
        )
    return mosaic.finish()


def scan(
    head: RefinedHead, view: View, examples: Examples, boxes: np.ndarray, bench: Workbench
) -> Finding:
    """`boxes` are those of the wanted examples that lie in this photo."""
    maps = read_windows(head, view, examples, bench)
    heat, raw = torch.pixel_shuffle(maps[:4], 2), maps[4]
    heat = avg_pool2d(heat, 3, 1, 1, count_include_pad=False).lerp(heat, 0.5)[0]

    cells, offsets = local_maxima(heat, FAINTEST)
    columns, rows = torch.from_numpy(cells).to(bench.device).T
    heights = heat[rows, columns].cpu().numpy()
    log_sides, kinship = maps[5:, rows // 2, columns // 2].cpu().numpy()
    sides = np.exp(log_sides)
    dots = np.zeros(len(cells), DOT)
    dots["xy"] = ((cells + 0.5 + offsets) / 4 * view.cell).round(2)
    cut = cut_for(dots["xy"], heights, boxes)
    confidences = np.interp(heights, (FAINTEST, cut, CLEAREST), (0, 0.5, 1))
    dots["confidence"] = doubt_strangers(confidences, kinship).round(3)
    kept = suppress(dots["xy"] / view.cell, heights, CLASH * sides)

    near_dot = max_pool2d(maps[:4].amax(0, keepdim=True), 5, 1, 2)[0] >= cut
    shape = examples.sizes[examples.roles > 0].log().mean(0).exp().cpu().numpy() * view.cell
    return Finding(
        dots[kept], sides[kept] * view.scale, torch.stack([raw * near_dot, raw]).cpu(), shape
    )


def gather(view: View, boxes: np.ndarray, role: int, bench: Workbench) -> Examples:
    sizes = torch.tensor(box_sides(boxes) / view.cell, dtype=torch.float32, device=bench.device)
    return Examples(
        view.describe(bench, boxes)[None], sizes[None], torch.full_like(sizes[None, :, 0], role)
    )


def with_negatives(examples: Examples, view: View, boxes: np.ndarray, bench: Workbench) -> Examples:
    if not len(boxes):
        return examples
    return Examples(
        *(torch.cat(pair, 1) for pair in zip(examples, gather(view, boxes, -1, bench), strict=True))
    )


def find_class(
    head: RefinedHead, photo: Photo, request: Request, name: str, bench: Workbench
) -> Finding:
    lender = request.exemplars
    source, prompt = (lender.photo, lender.request) if lender else (photo, request)
    boxes, rivals = (
        prompt.classes[name],
        [others for other, others in prompt.classes.items() if other != name],
    )
    cell = cell_for(boxes, source.size)
    longest = float(np.median((box_sides(boxes) / cell).max(1)))
    view = View.of(source, head.backbone, cell, longest)
    examples = with_negatives(
        gather(view, boxes, 1, bench), view, np.concatenate([prompt.negatives, *rivals]), bench
    )
    if lender is None:
        return scan(head, view, examples, boxes, bench)
    if source.key == photo.key:
        return scan(
            head, view, with_negatives(examples, view, request.negatives, bench), boxes, bench
        )

    # The objects are first taken to fill the same share of both photos. While those that are
    # found are not of the examples' size, the scale is corrected.
    wanted = typical_side(boxes) / view.scale
    cell = view.cell * np.sqrt(np.prod(photo.size) / np.prod(source.size))
    for _ in range(RESCALE_TRIES):
        view = View.of(photo, head.backbone, cell, longest)
        finding = scan(
            head, view, with_negatives(examples, view, request.negatives, bench), boxes[:0], bench
        )
        sides = finding.sides[finding.dots["confidence"] >= 0.5]
        if len(sides) < 3 or 0.75 < (change := np.median(sides) / view.scale / wanted) < 1.4:
            break
        cell = view.cell * change
    return finding


def combine(photo: Photo, request: Request, findings: list[Finding]) -> Result:
    """One result from each class's finding. An object that two classes claim goes to the surer."""
    for label, finding in enumerate(findings):
        finding.dots["label"] = label
    dots = np.concatenate([finding.dots for finding in findings])
    if len(findings) > 1:
        reach = np.concatenate([finding.thicknesses for finding in findings]) / 2
        dots = dots[suppress(dots["xy"], dots["confidence"], reach, dots["label"])]
    shape = max((finding.maps.shape[1:] for finding in findings), key=torch.Size.numel)
    maps = sum(
        interpolate(f.maps[None], shape, mode="area")[0] * f.maps[0].numel() / shape.numel()
        for f in findings
    )
    density, raw = map(compact, maps)  # type: ignore[arg-type]
    size = min(float(np.sqrt(finding.shape.prod())) for finding in findings)
    dots = dots[np.lexsort(dots["xy"].T)]
    return Result(
        photo,
        request,
        density,
        raw,
        (0, 0, *photo.size),
        dots,
        size,
    )


def count(photo: Photo, request: Request, bench: Workbench) -> Result:
    head = bench.network(RefinedHead, "refined", request.weights, request.backbone)
    request = replace(request, backbone=head.backbone)
    if photo.is_blank:
        return Result.empty(photo, request, "The photo is blank.")
    if request.find_examples:
        from counting.methods.countformer import find_examples

        boxes = find_examples(photo, bench)
        if not len(boxes):
            return Result.empty(photo, request, "No objects were found. Draw a box around one.")
        request = replace(request, classes={DEFAULT_CLASS: boxes})
    names = (request.exemplars.request if request.exemplars else request).classes
    return combine(
        photo, request, [find_class(head, photo, request, name, bench) for name in names]
    )
