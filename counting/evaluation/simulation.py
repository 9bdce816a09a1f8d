"""A seeded, simulated person who corrects counts, and what that leaves of the error."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from counting.core.corrections import CorrectedDots
from counting.core.geometry import match_points, typical_side
from counting.evaluation.datasets import Sample
from counting.learning.clicks import Learner, with_learning
from counting.result import Result


def match_radius(sample: Sample) -> float:
    return typical_side(sample.sizing_boxes[:3]) / 2


def _corrected(result: Result, dots: CorrectedDots, teaches: bool) -> Result:
    entry = result.entry.changed(corrections=list(dots.corrections))
    entry = with_learning(result.record, entry) if teaches else entry
    return replace(result, record=result.record.replacing(entry), entry=entry)


def click_by_click(
    result: Result, sample: Sample, clicks: int, seed: int, learn: bool
) -> Iterator[Result]:
    """The result after each correction of a mistake that is drawn at random, as on the page."""
    rng = np.random.default_rng([seed, zlib.crc32(sample.name.encode())])
    for _ in range(clicks):
        if dots := result.corrected_dots:
            dots = replace(dots, teaches=learn)
            pairs = match_points(dots.dots.points, sample.points, match_radius(sample))
            wrong = np.setdiff1d(np.arange(len(dots.dots)), pairs[:, 0])
            missed = np.setdiff1d(np.arange(len(sample.points)), pairs[:, 1])
            if len(wrong) + len(missed):
                choice = rng.integers(len(wrong) + len(missed)) - len(wrong)
                dots = (
                    dots.remove(wrong[choice])
                    if choice < 0
                    else dots.add(tuple(sample.points[missed[choice]]), 0)
                )
                result = _corrected(result, dots, learn)
        yield result


def after_a_sheet(result: Result, sample: Sample) -> Result:
    """The result once the doubtful candidates of one sheet have been answered truly."""
    learner, dots = Learner.of(result.record, result.entry), result.corrected_dots
    if not learner or not dots:
        return result
    dots, radius = replace(dots, teaches=True), match_radius(sample)
    for row in learner.doubtful():
        point, standing = learner.objects.points[row], dots.dots.points
        others = standing[(standing != point).any(1)]
        # It is an object if it is the dot that some true point still lacks.
        is_object = len(match_points(np.vstack([others, point]), sample.points, radius)) > len(
            match_points(others, sample.points, radius)
        )
        dots = dots.answer(learner.objects[[row]], is_object)
    return _corrected(result, dots, True)
