"""Draw a lesson from checked photos, in which every candidate is known to be an object or not."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from counting.core.lesson import MAX_SAMPLES, Lesson
from counting.core.record import Entry, JobRecord
from counting.core.tally import Tally
from counting.learning import process
from counting.learning.clicks import Learner, fit_labels
from counting.learning.process import Prior

PHOTOS = Prior(alike=100, overall=5, width=3)


def _truths(learner: Learner) -> dict[int, int | None]:
    """By row: what the person left standing or corrected, inside the photo's region."""
    record, candidates = learner.record, learner.detection.candidates or learner.objects
    tally = Tally(record, learner.entry)
    counted = candidates["confidence"] >= tally.least_confidence
    truths = {
        row: int(label) if counted[row] else None for row, label in enumerate(candidates["label"])
    }
    within = tally.covers(candidates["x"], candidates["y"])
    return {
        row: label for row, label in (truths | learner.labelled(every=True)).items() if within[row]
    }


def learn_lesson(record: JobRecord, entries: Sequence[Entry]) -> Lesson | None:
    """From those of the photos that were counted with the same weights as the last."""
    learners = [
        one for entry in entries if (one := Learner.of(record, entry)) and one.detection.weights
    ]
    if not learners or not (weights := learners[-1].detection.weights):
        return None
    samples = [
        (one, truths)
        for one in learners
        if one.detection.weights == weights and (truths := _truths(one))
    ]
    if not samples:
        return None
    labels = [label for _, truths in samples for label in truths.values()]
    looks, sizes, beliefs = (
        np.concatenate([getattr(one, name)[list(truths)] for one, truths in samples])
        for name in ("looks", "sizes", "own_beliefs")
    )
    is_object = np.array([label is not None for label in labels])
    # Where there are too many, keep a fair draw that favours what the head got wrong or doubted.
    surprise = np.abs(is_object - expit(beliefs[:, 0])) + 0.1
    kept = np.sort(np.argsort(np.random.default_rng(0).exponential(1 / surprise))[:MAX_SAMPLES])
    places = process.places(looks, sizes)
    bandwidth = process.bandwidth_of(places[is_object], PHOTOS)
    alike = process.likeness(places[kept], places[kept], bandwidth)
    pulls, shift = fit_labels(alike, beliefs[kept], [labels[row] for row in kept], PHOTOS)
    return Lesson(
        weights=weights.sha256,
        looks=looks[kept],
        sizes=sizes[kept],
        pulls=pulls.astype(np.float32),
        bandwidth=bandwidth,
        shift=shift,
        photos=len(samples),
    )
