"""Tell the examples' kind from others of their size: "not these", and other classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from counting.core.geometry import box_sides
from counting.core.objects import Objects
from counting.methods.refined.cues import describe, judge
from counting.methods.refined.reader import Reader
from counting.methods.refined.sought import Boxed

RIVAL_SIZES = 2  # how many times larger or smaller than the examples a rival may be
REACH = 0.5  # of an object's side, within which two peaks mean it
NO_CLAIM = 0.04  # the height that stands for no peak
WORTH_A_LOOK = 0.3  # of the cut


def of_the_same_size(boxed: Boxed, side: float) -> np.ndarray:
    """Which boxes could be taken for objects of `side` cells."""
    return np.abs(np.log(np.sqrt(boxed.sides.prod(1)) / side)) < np.log(RIVAL_SIZES)


def blind_to_rivals(reader: Reader) -> Reader:
    sought = reader.sought
    unwanted = [one.only(~of_the_same_size(one, sought.side)) for one in sought.unwanted]
    return replace(reader, sought=replace(sought, unwanted=unwanted))


def _claims(objects: Objects, reader: Reader) -> np.ndarray:
    """The reader's highest peak on each object."""
    claims, reaches = np.zeros(len(objects)), REACH * objects.sides.min(1)
    for rows, peaks in reader.around(objects.points):
        near = KDTree(peaks.points).query_ball_point(objects.points[rows], reaches[rows])
        claims[rows] = [peaks["peak"][found].max(initial=NO_CLAIM) for found in near]
    return claims


def _cues_of(objects: Objects, reader: Reader) -> list[np.ndarray]:
    usual = reader.sought.side * reader.view.cell_side
    return describe(reader.view.photo, objects.points, objects.sides, usual)


def _cues_of_boxes(reader: Reader, side: float) -> list[np.ndarray]:
    each = [
        describe(
            view.photo, boxes.reshape(-1, 2, 2).mean(1), box_sides(boxes), side * view.cell_side
        )
        for view, boxes in reader.sought.wanted
    ]
    return [np.vstack(cue) for cue in zip(*each, strict=True)]


def _boxes_here(reader: Reader) -> np.ndarray:
    here = [one.boxes for one in reader.sought.wanted if one.view.photo is reader.view.photo]
    return np.vstack([np.zeros((0, 4)), *here])


def _is_boxed(objects: Objects, boxes: np.ndarray) -> np.ndarray:
    """Which lie in the middle half of a box."""
    offsets = np.abs(objects.points[:, None] - boxes.reshape(-1, 2, 2).mean(1))
    return (offsets < box_sides(boxes) / 4).all(2).any(1)


def _odds(objects: Objects, readers: Sequence[Reader]) -> np.ndarray:
    """The log of the first reader's claim to each object over each other's."""
    own, *theirs = (_claims(objects, reader) for reader in readers)
    return np.log(own / np.array(theirs))


def without_rivals(peaks: Objects, alone: Reader, readers: Sequence[Reader], cut: float) -> Objects:
    """Lower the peaks of `alone` that belong to a rival, to below the cut.

    The first of `readers` seeks the examples and the rest a rival each, all knowing what they must
    leave out. Their claims are a first opinion, which colour or texture overrules where it splits
    the objects around the boxes cleanly.
    """
    view, judged = alone.view, peaks["peak"] >= WORTH_A_LOOK * cut
    if not judged.any():
        return peaks
    objects, boxes = peaks[judged], [_boxes_here(one) for one in readers]
    around = alone.sample(Boxed(view, np.vstack(boxes)).homes)
    around = around[around["peak"] >= cut]
    odds = _odds(objects, readers)
    if len(around):
        first_opinions = _odds(around, readers)
        wanted, *rivals = (_cues_of_boxes(one, alone.sought.side) for one in readers)
        seen, asked = _cues_of(around, alone), _cues_of(objects, alone)
        for number, unwanted in enumerate(rivals):
            if (contested := first_opinions.argmin(0) == number).any():
                opinions = first_opinions[number, contested]
                for cue, ours, theirs, others in zip(asked, wanted, unwanted, seen, strict=True):
                    odds[number] += judge(cue, ours, theirs, others[contested], opinions)
    odds[:, _is_boxed(objects, np.vstack(boxes[1:]))] = -np.inf
    odds[:, _is_boxed(objects, boxes[0])] = np.inf
    shares = np.ones(len(peaks))
    shares[judged] = 2 * expit(odds.min(0))
    beaten = np.minimum(peaks["peak"], 0.95 * cut) * shares.clip(0.05)
    return peaks.with_columns(peak=np.where(shares < 1, beaten, peaks["peak"]))
