import json

import numpy as np
import pytest

import counting
from benchmarks import pictures
from counting import Exemplars, InputError
from counting.core.resources import EXAMPLES
from counting.evaluation.metrics import point_f1
from counting.learning.clicks import Learner
from tests.support import COIN_BOXES, PILLS, rows_of, saved, write_fsc147

RED_BOXES, WHITE_BOXES = (
    [(326, 548, 384, 606), (396, 116, 454, 174)],
    [(869, 516, 927, 574), (147, 464, 205, 522)],
)
SHADES = PILLS[0], pictures.pill((0.85, 0.45, 0.25))


def centres(boxes):
    return np.reshape(boxes, (-1, 2, 2)).mean(1)


def by_colour(result):
    """How many red and white pills are counted."""
    x, y = result.points.astype(int).T
    white = result.photo.pixels[y + 8, x + 8, 1] > 130
    return int((~white).sum()), int(white.sum())


@pytest.fixture(scope="module")
def pills(counter):
    result = counter.count(EXAMPLES / "pills.jpg", RED_BOXES)
    assert by_colour(result)[1] > 24
    return result


def test_removing_two_white_pills_removes_them_all_and_runs_no_network(pills, monkeypatch):
    monkeypatch.delattr("counting.engine.runtime.Runtime.run")
    assert by_colour(pills.corrected(removed=centres(WHITE_BOXES))) == (48, 0)
    assert pills.corrected(removed=centres(WHITE_BOXES), learn=False).count == pills.count - 2


def test_adding_brings_in_those_like_it_where_the_head_saw_none(counter):
    without = counter.count(EXAMPLES / "pills.jpg", RED_BOXES, negatives=WHITE_BOXES[:1])
    assert by_colour(without) == (48, 0)
    red, white = by_colour(without.corrected(added=centres(WHITE_BOXES)))
    assert (red, white > 40) == (48, True)


def test_moving_teaches_nothing_and_a_placed_dot_never_changes(pills):
    first, second = centres(WHITE_BOXES)
    assert pills.corrected(moved=[(*first, *(first + 9))]).count == pills.count
    whites = [
        point
        for point in pills.points
        if pills.photo.pixels[int(point[1]) + 8, int(point[0]) + 8, 1] > 130
    ]
    others = [point for point in whites if np.linalg.norm(point - second) > 30][:6]
    assert second.tolist() in pills.corrected(added=[second], removed=others).points.tolist()


def test_giving_a_dot_another_class_moves_those_like_it(counter):
    painters = PILLS[0], PILLS[1], pictures.pill((0.2, 0.3, 0.9))
    picture = pictures.scatter((700, 560), 45, 52, painters, (130, 135, 130))
    result = counter.count(
        picture.pixels, classes={"red": picture.examples(0), "yellow": picture.examples(1)}
    )
    blues = [(*point, "yellow") for point in picture.points[picture.kinds == 2][:2]]
    assert result.corrected(added=blues).counts == {"red": 15, "yellow": 30}


def test_a_saved_total_is_what_opens_whatever_learning_would_now_say(pills, tmp_path, monkeypatch):
    pills.corrected(removed=centres(WHITE_BOXES)).save(tmp_path / "pills.counting")
    monkeypatch.delattr(Learner, "taught")
    assert counting.open(tmp_path / "pills.counting").results[0].count == 48


def test_a_sheet_asks_about_twelve_that_no_correction_has_settled(counter):
    picture = pictures.scatter((400, 300), 150, 40, gap=0.45)
    result = counter.count(picture.pixels, picture.examples())
    first = Learner.of(result.record, result.entry).doubtful()
    asked = result.detection.objects[first]
    assert len(set(first)) == 12
    assert np.abs(asked["confidence"] - 0.5).mean() < 0.25
    result = result.corrected(added=asked.points)
    assert len(set(first) & set(Learner.of(result.record, result.entry).doubtful())) <= 2


def test_reliability_tells_a_clear_photo_from_a_pile(counter, coin_result):
    pile = pictures.scatter((400, 300), 220, 40, gap=0.3)
    assert (coin_result.reliability, counter.count(pile.pixels, pile.examples()).reliability) == (
        "high",
        "low",
    )


def shaded(seed):
    """Only the redder pills are meant."""
    picture = pictures.scatter((520, 400), 30, 46, SHADES, random_seed=seed)
    return picture, picture.points[picture.kinds == 0]


def test_corrected_photos_teach_others_and_leave_the_counter_as_it_was(command, counter, tmp_path):
    (first, _), (second, also), (unseen, truth) = map(shaded, (1, 2, 3))
    plain = Exemplars(first.pixels, first.examples())
    before = counter.count(unseen.pixels, exemplars=plain).count
    assert before > 1.5 * len(truth)
    wrong = first.points[first.kinds == 1]
    counter.count(first.pixels, first.examples(), removed=wrong, learn=False).save(
        tmp_path / "first.counting"
    )
    Exemplars.learn([tmp_path / "first.counting", (second.pixels, second.examples(), also)]).save(
        tmp_path / "taught.counting"
    )
    taught = counter.count(unseen.pixels, exemplars=Exemplars.load(tmp_path / "taught.counting"))
    assert point_f1(taught.points, truth, 15) > 0.95
    assert counter.count(unseen.pixels, exemplars=plain).count == before

    folder = saved(unseen, tmp_path / "photos/a.png").parent
    command("count", folder, "--examples", tmp_path / "taught.counting", "--out", tmp_path / "out")
    (row,) = rows_of(tmp_path / "out/counts.csv")
    assert (int(row["count"]), row["reliability"]) == (taught.count, taught.reliability)


def test_several_classes_are_taught(counter):
    painters = *PILLS, pictures.pill((0.2, 0.3, 0.9))
    first, unseen = (
        pictures.scatter((700, 560), 36, 52, painters, (130, 135, 130), random_seed=n)
        for n in (1, 2)
    )
    boxes = {"red": first.examples(0), "other": first.examples(1)}
    points = {"red": first.points[first.kinds == 0], "other": first.points[first.kinds > 0]}
    examples = Exemplars.learn([(first.pixels, boxes, points)])
    assert counter.count(unseen.pixels, exemplars=examples).counts == {"red": 12, "other": 24}


@pytest.mark.parametrize(
    "labelled", [[], "a.counting", [(1, 2)], [(np.zeros((9, 9)), COIN_BOXES, "x")]], ids=str
)
def test_what_cannot_be_learnt_from_is_refused(labelled):
    with pytest.raises(InputError):
        Exemplars.learn(labelled)


def test_evaluate_measures_clicks_and_teaching(command, tmp_path):
    data = write_fsc147(tmp_path / "data", [shaded(seed)[0] for seed in (1, 2, 3)])
    summary = json.loads(
        command("evaluate", data, "--clicks=3", "--teach=1", "--json", "--out", tmp_path / "out")[1]
    )
    learning, alone, sheets = (
        summary["clicks"][run]["relative_error"] for run in ("learning", "alone", "sheets")
    )
    assert (len(learning), learning[0]) == (4, alone[0])
    assert max(learning[3], sheets[2]) < alone[3] / 2
    assert summary["teach"]["relative_error"][1] < summary["teach"]["relative_error"][0] / 2
    assert (tmp_path / "out/error-against-clicks.png").exists()
