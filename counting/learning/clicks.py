"""Let the candidates of one photo follow its corrections, and what the job has been taught."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from counting.core.corrections import CorrectedDots
from counting.core.detection import Detection, Taught
from counting.core.lesson import Lesson
from counting.core.objects import Objects
from counting.core.record import Entry, JobRecord
from counting.core.tally import Tally
from counting.learning import kinds, process
from counting.learning.process import Prior

CLICKS = Prior(alike=4, overall=1, width=0.6)
CLASS_BELIEF = 1.5  # in the head's choice of class
CLASS_SPREAD = 30  # the variance of its change
KIND_BELIEF = 3.0  # in or against each member of a kind that a correction has picked out
LEAST_LIKENESS = 0.1
# Least confidences, matched in turn: a weak peak beside a strong one is seldom what was meant.
TIERS = 0.5, 0.15, 0
MOST_SAMPLES = 600
SHEET = 12
SHEET_POOL = 400  # the most doubtful candidates, among which a sheet's are chosen


@dataclass(frozen=True, eq=False)
class Learner:
    record: JobRecord
    entry: Entry
    detection: Detection
    objects: Objects
    looks: np.ndarray

    @classmethod
    def of(cls, record: JobRecord, entry: Entry) -> "Learner | None":
        """None if the photo has no candidates to learn about."""
        for detection in entry.detections.values():
            if detection.objects and detection.looks is not None:
                return cls(record, entry, detection, detection.objects, detection.looks)
        return None

    @cached_property
    def sizes(self) -> np.ndarray:
        return process.log_sizes(self.detection)

    @cached_property
    def places(self) -> np.ndarray:
        return process.places(self.looks, self.sizes)

    @cached_property
    def bandwidth(self) -> float:
        return process.bandwidth_of(self.places[self.objects["confidence"] >= 0.5], CLICKS)

    @cached_property
    def lesson(self) -> Lesson | None:
        """The job's, if it describes looks as this detection does."""
        lesson, weights = self.record.lesson, self.detection.weights
        return lesson if lesson and weights and lesson.weights == weights.sha256 else None

    @cached_property
    def own_beliefs(self) -> np.ndarray:
        """(N, 1 + classes), by the head alone: that each is an object, and of each class."""
        classes = np.where(
            self.objects["label"][:, None] == np.arange(len(self.record.classes)), 1, -1
        )
        return np.column_stack(
            [process.to_belief(self.objects["confidence"]), CLASS_BELIEF * classes]
        )

    @cached_property
    def beliefs(self) -> np.ndarray:
        """Likewise, after the lesson."""
        beliefs = self.own_beliefs.copy()
        if lesson := self.lesson:
            pulls = lesson.pulls[:, : beliefs.shape[1]]
            alike = process.likeness(
                self.places, process.places(lesson.looks, lesson.sizes), lesson.bandwidth
            )
            beliefs[:, : pulls.shape[1]] += alike @ pulls
            beliefs[:, 0] += lesson.shift
        return beliefs

    def labelled(self, every: bool = False) -> dict[int, int | None]:
        """The class of each candidate that a correction teaches about, or None if it is no object."""
        labels: dict[int, int | None] = {}
        left = [
            one for one in self.entry.corrections if every or (one.teaches and one.kind != "moved")
        ]
        for least in TIERS:
            rows = np.setdiff1d(np.flatnonzero(self.objects["confidence"] >= least), list(labels))
            matched = CorrectedDots(self.objects[rows], left, (1, 1)).overruled
            labels |= {
                int(rows[row]): None if left[n].kind == "rejected" else left[n].label
                for n, row in matched.items()
            }
            left = [one for number, one in enumerate(left) if number not in matched]
        return labels

    def boxed(self) -> dict[int, int | None]:
        """Likewise for the surest candidate in each box."""
        labels, points = {}, self.objects.points
        for drawn in self.entry.boxes:
            within = np.flatnonzero(((points >= drawn.box[:2]) & (points <= drawn.box[2:])).all(1))
            if len(within):
                labels[int(within[self.objects["confidence"][within].argmax()])] = drawn.label
        return labels

    @cached_property
    def posterior(self) -> np.ndarray:
        """The beliefs after the lesson and the photo's own corrections."""
        if not (clicked := self.labelled()):
            return self.beliefs
        labels = dict(list((self.boxed() | clicked).items())[-MOST_SAMPLES:])
        rows, beliefs = np.array(list(labels)), self.beliefs.copy()
        alike = process.likeness(self.places, self.places[rows], self.bandwidth)
        for seed in list(clicked)[: kinds.MOST_SEEDS]:
            beliefs[self._kind_of(seed, labels), 0] = KIND_BELIEF * (
                -1 if clicked[seed] is None else 1
            )
        pulls, shift = fit_labels(alike[rows], beliefs[rows], list(labels.values()), CLICKS)
        beliefs += alike @ pulls
        beliefs[:, 0] += shift
        return beliefs

    def _kind_of(self, seed: int, labels: dict[int, int | None]) -> np.ndarray:
        """Those whose belief, like the seed's, was firm and wrong."""
        sign = 1 if labels[seed] is None else -1
        firm = sign * self.beliefs[:, 0] > KIND_BELIEF
        pool = np.flatnonzero(firm | (self.beliefs[:, 0] > 0) | (np.arange(len(firm)) == seed))
        if not firm[seed]:
            return pool[:0]
        opposed = [row for row, label in labels.items() if (label is None) != (sign > 0)]
        members = pool[
            kinds.kind_of(
                self.looks[pool], int(np.searchsorted(pool, seed)), np.isin(pool, opposed)
            )
        ]
        if sign < 0:  # bare ground may have the colour of a missed object
            members = members[
                process.likeness(self.places[members], self.places[[seed]], self.bandwidth)[:, 0]
                > LEAST_LIKENESS
            ]
        return members

    def taught(self) -> Taught | None:
        """None if nothing has taught this photo."""
        if not self.lesson and self.posterior is self.beliefs:
            return None
        own = self.objects["confidence"]
        after, before = (
            process.to_confidence(one[:, 0]) for one in (self.posterior, self.own_beliefs)
        )
        moved = (own + (after - before)).clip(0, 1)
        confidence = np.where(own < 0, own, moved)  # below 0: its class is gone
        return Taught(
            confidence=confidence.round(3).tolist(), label=self.posterior[:, 1:].argmax(1).tolist()
        )

    def doubtful(self, many: int = SHEET) -> list[int]:
        """The candidates whose answers would settle most others, and that are unlike each other."""
        chances = expit(self.posterior[:, 0])
        doubts = chances * (1 - chances) * (self.objects["confidence"] >= 0)
        doubts[[*self.labelled(every=True), *self.boxed()]] = 0
        doubts *= Tally(self.record, self.entry).covers(self.objects["x"], self.objects["y"])
        pool = np.argsort(-doubts, kind="stable")[: min(SHEET_POOL, np.count_nonzero(doubts))]
        doubts, alike, chosen = (
            doubts[pool],
            process.likeness(self.places[pool], self.places[pool], self.bandwidth),
            [],
        )
        for _ in range(min(many, len(pool))):
            best = int(np.argmax(doubts * np.sqrt(alike**2 @ doubts)))
            chosen.append(int(pool[best]))
            doubts *= 1 - 0.5 * alike[best] ** 2
            doubts[best] = 0
        return chosen


def fit_labels(
    alike: np.ndarray, beliefs: np.ndarray, labels: list[int | None], prior: Prior
) -> tuple[np.ndarray, float]:
    """The samples' (N, 1 + classes) pulls on those like them, and the shift of every belief in an object."""
    classes, pulls = (
        np.array([-1 if label is None else label for label in labels]),
        np.zeros(beliefs.shape),
    )
    is_object = classes >= 0
    on_objects = process.fit(prior.alike * alike + prior.overall, beliefs[:, 0], is_object)
    pulls[:, 0] = prior.alike * on_objects
    if (beliefs[is_object, 1:].argmax(1) != classes[is_object]).any():
        covariance = CLASS_SPREAD * alike[np.ix_(is_object, is_object)]
        for label in range(beliefs.shape[1] - 1):
            truths = classes[is_object] == label
            pulls[is_object, 1 + label] = CLASS_SPREAD * process.fit(
                covariance, beliefs[is_object, 1 + label], truths
            )
    return pulls, prior.overall * float(on_objects.sum())


def with_learning(record: JobRecord, entry: Entry) -> Entry:
    """A photo whose candidates follow its corrections and the job's lesson."""
    if not (learner := Learner.of(record, entry)):
        return entry
    taught = learner.detection.changed(taught=learner.taught())
    return entry.changed(
        detections={
            name: taught if one is learner.detection else one
            for name, one in entry.detections.items()
        }
    )
