import pickle

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from benchmarks import pictures
from benchmarks.shelves import RIVALS, shelf
from counting import Counter, Exemplars, InputError
from counting.engine.runtime import Runtime
from counting.evaluation.metrics import point_f1
from tests.support import COIN_BOXES, INPUTS, PILLS, VERSION_1


def test_the_coins_are_24_dots(coin_result):
    assert (coin_result.method, coin_result.count, coin_result.points.shape) == (
        "refined",
        24,
        (24, 2),
    )
    assert isinstance(coin_result.count, int)
    assert coin_result.raw_density.sum() >= coin_result.density.sum() == pytest.approx(24, rel=0.15)
    assert pickle.loads(pickle.dumps(coin_result)).count == 24


@pytest.mark.parametrize("box", COIN_BOXES)
def test_one_box_is_enough(counter, coins, box):
    assert counter.count(coins, [box]).count == 24


@pytest.mark.parametrize("side", [40, 250])
def test_one_object(counter, side):
    picture = pictures.scatter((400, 400), 1, side, PILLS[:1])
    assert counter.count(picture.pixels, picture.examples()).count == 1


@pytest.mark.parametrize(("spacing", "turn"), [(40, 0.04), (19, 0)], ids=["apart", "touching"])
def test_long_thin_objects(counter, spacing, turn):
    places = np.array([(x, y) for x in (170, 480) for y in range(150, 560, spacing)])
    picture = pictures.scatter(
        (660, 720), len(places), 220, [pictures.pencil], turn=turn, places=places, shadow=0.2
    )
    assert counter.count(picture.pixels, picture.examples()).count == len(places)


def test_objects_cut_by_the_border_count(counter):
    places = np.array([(x, y) for x in range(50, 400, 80) for y in range(50, 400, 80)])
    picture = pictures.scatter((420, 420), 25, 56, PILLS[:1], places=places)
    assert counter.count(picture.pixels[48:372, 48:372], picture.boxes[[6, 12]] - 48).count == 25


def test_windows_leave_no_seams_even_when_the_cache_holds_few_of_them():
    picture = pictures.scatter((900, 700), 420, 26)
    stages = []
    counter = Counter(runtime=Runtime(feature_bytes=8_000_000))
    result = counter.count(
        picture.pixels, picture.examples(), progress=lambda *step: stages.append(step)
    )
    assert stages[-1][2] > 8
    assert point_f1(result.points, picture.points, 8) > 0.995


def test_sensitivity_only_adds_dots(counter):
    picture = pictures.scatter((400, 300), 150, 40, gap=0.45)
    dots = [
        set(map(tuple, counter.count(picture.pixels, picture.examples(), sensitivity=level).points))
        for level in (0.1, 0.5, 0.9)
    ]
    assert dots[0] < dots[1] < dots[2]


@pytest.mark.parametrize("kind", [0, 1])
def test_negatives_leave_out_the_other_colour(counter, two_colours, kind):
    result = counter.count(
        two_colours.pixels, two_colours.examples(kind), negatives=two_colours.examples(1 - kind, 2)
    )
    assert point_f1(result.points, two_colours.points[two_colours.kinds == kind], 15) > 0.95


def test_classes_have_their_own_totals(counter, two_colours):
    classes = {"red": two_colours.examples(0), "yellow": two_colours.examples(1)}
    assert counter.count(two_colours.pixels, classes=classes).counts == {"red": 20, "yellow": 20}


def test_no_object_is_counted_for_two_classes(counter, coins):
    result = counter.count(coins, classes={"a": COIN_BOXES[:2], "b": COIN_BOXES[2:]})
    assert result.count >= 12
    assert min(result.counts.values()) >= 1
    assert pdist(result.points).min() > 35  # no two coins are nearer


@pytest.mark.parametrize("options", [{"boxes": COIN_BOXES}, {"boxes": COIN_BOXES, "k": 0}, {}])
def test_regions_that_split_a_photo_sum_to_the_whole(counter, coins, options):
    halves = [(0, 0), (384, 0), (0, 303)], [(384, 0), (384, 303), (0, 303)]
    parts = [counter.count(coins, region=half, **options).count for half in halves]
    assert min(parts) > 5
    assert sum(parts) == pytest.approx(counter.count(coins, **options).count)


@pytest.mark.parametrize(
    ("size", "side"), [((500, 400), 40), ((1000, 800), 80), ((500, 400), 22), ((500, 400), 66)]
)
def test_examples_from_another_photo_at_another_scale(counter, size, side, tmp_path):
    source = pictures.scatter((500, 400), 30, 40)
    Exemplars(source.pixels, source.examples()).save(tmp_path / "seeds.counting")
    target = pictures.scatter(size, 20, side, ground=(90, 90, 80), random_seed=3)
    result = counter.count(target.pixels, exemplars=Exemplars.load(tmp_path / "seeds.counting"))
    assert result.count == len(target.points)


def test_negatives_on_this_photo_work_with_borrowed_examples(counter, two_colours):
    source = pictures.scatter((640, 480), 20, 56, PILLS[:1], random_seed=9)
    exemplars = Exemplars(source.pixels, source.examples())
    assert (
        counter.count(
            two_colours.pixels, exemplars=exemplars, negatives=two_colours.examples(1)
        ).count
        == 20
    )


def test_examples_find_nothing_in_a_photo_without_their_kind(counter, coins):
    source = pictures.scatter((500, 400), 30, 40)
    nothing = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (400, 500, 3), np.uint8), (0, 0), 3
    )
    assert counter.count(nothing, exemplars=Exemplars(source.pixels, source.examples())).count == 0


def test_objects_too_small_for_a_huge_photo_are_refused_at_once(counter):
    with pytest.raises(InputError, match="too small for a photo this large"):
        counter.count(np.eye(5000, dtype=np.uint8), [(0, 0, 3, 3)])


def test_version_1_weights_count_as_they_did(counter, coins):
    """The figures are those of the release that wrote the weights."""
    result = counter.count(coins, COIN_BOXES, weights=VERSION_1 / "refined.safetensors")
    assert result.count == 24
    assert result.raw_density.sum() == pytest.approx(23.94, rel=0.01)
    assert result.dots["confidence"].mean() == pytest.approx(0.963, abs=0.01)


def test_a_new_region_or_sensitivity_runs_no_network(monkeypatch):
    picture, counter = pictures.scatter((900, 700), 300, 26), Counter()
    whole = counter.count(picture.pixels, picture.examples())
    monkeypatch.delattr("counting.methods.refined.network.RefinedHead.glance")
    monkeypatch.delattr("counting.engine.context.ModelContext.encode")
    left = counter.count(
        picture.pixels, picture.examples(), region=[(0, 0), (300, 700)], sensitivity=0.5
    )
    assert left.points.tolist() == whole.points[whole.points[:, 0] < 300].tolist() != []
    assert counter.count(picture.pixels, picture.examples(), sensitivity=0.9).count >= whole.count


def encoded_windows(pixels, boxes, **options):
    totals = [0]
    result = Counter().count(
        pixels, boxes, progress=lambda _, __, total: totals.append(total), **options
    )
    return max(totals), result


def test_a_region_encodes_only_what_it_needs():
    picture = pictures.scatter((1500, 1200), 500, 26)
    boxes = picture.boxes[(picture.points < 300).all(1)][:3]
    (everything, whole), (some, corner) = (
        encoded_windows(picture.pixels, boxes, region=region)
        for region in (None, [(0, 0), (300, 300)])
    )
    assert some < everything / 4
    assert corner.points.tolist() == whole.points[(whole.points < 300).all(1)].tolist()


def test_bare_ground_is_not_encoded():
    picture = pictures.scatter((300, 300), 30, 26)
    table = cv2.copyMakeBorder(
        picture.pixels, 0, 1500, 0, 1500, cv2.BORDER_CONSTANT, value=(56, 70, 82)
    )
    windows, result = encoded_windows(table, picture.examples())
    assert (result.count, windows < 10) == (30, True)


@pytest.mark.parametrize("smallest", [21, 14])
def test_sizes_from_a_third_to_three_times_the_boxes(counter, smallest):
    parts = [
        pictures.scatter((420, 420), many, side, gap=1.3)
        for many, side in ((20, smallest), (12, 42), (3, 126))
    ]
    result = counter.count(
        np.hstack([part.pixels for part in parts[1::-1] + parts[2:]]), parts[1].examples()
    )
    found = np.bincount((result.points[:, 0] // 420).astype(int), minlength=3)
    assert found.tolist() == pytest.approx([len(parts[n].points) for n in (1, 0, 2)], rel=0.1)


@pytest.mark.parametrize("size", [(640, 480), (1400, 1000)])
def test_a_few_small_ones_among_the_rest_are_found(counter, size):
    picture = pictures.mixed_sizes(size, {14: 5, 42: 15, 120: 2}, pictures.log, (40, 45, 35), 7)
    result = counter.count(picture.pixels, picture.examples(1))
    assert point_f1(result.points, picture.points, 12) == 1


def test_specks_of_another_colour_are_not_small_ones(counter):
    picture = pictures.scatter((640, 480), 15, 42, gap=2)
    pixels = picture.pixels.copy()
    for x, y in picture.points.astype(int) + 30:
        cv2.circle(pixels, (x, y), 6, (60, 110, 240), -1)
    assert counter.count(pixels, picture.examples()).count == 15


def test_objects_that_are_mostly_outside_count(counter):
    inside = [(x, y) for x in range(120, 520, 90) for y in range(120, 400, 90)]
    cut = [(x, 58) for x in range(120, 520, 90)]
    picture = pictures.scatter(
        (640, 480), 25, 44, [pictures.cell], (232, 222, 226), places=np.array(inside + cut)
    )
    assert (
        counter.count(picture.pixels[70:], np.subtract(picture.examples(), (0, 70) * 2)).count == 25
    )


@pytest.mark.parametrize("difference", ["band", "stripes"])
def test_cans_that_differ_only_in_their_label_are_told_apart(counter, difference):
    picture = shelf(RIVALS[difference], 20)
    plain, other = picture.examples(0), picture.examples(1)
    told = counter.count(picture.pixels, plain, negatives=other)
    assert point_f1(told.points, picture.points[picture.kinds == 0], 22) > 0.93
    counts = counter.count(picture.pixels, classes={"plain": plain, "other": other}).counts
    assert list(counts.values()) == pytest.approx(np.bincount(picture.kinds), abs=2)


def test_a_not_these_box_on_one_of_a_kind_always_takes_its_dot(counter):
    picture = pictures.scatter((640, 480), 30, 44)
    result = counter.count(picture.pixels, picture.examples(), negatives=picture.boxes[3:4])
    nearest = cdist(picture.points[:4], result.points).min(1)
    assert (nearest < 10).tolist() == [True, True, True, False]


def test_a_region_tells_look_alikes_apart_as_the_whole_photo_does():
    picture = pictures.scatter((1300, 900), 260, 30, PILLS, (120, 130, 120))
    asked = {"boxes": picture.examples(0), "negatives": picture.examples(1)}
    whole, corner = (
        Counter().count(picture.pixels, region=region, **asked).points
        for region in (None, [(0, 0), (400, 400)])
    )
    assert len(whole) == 130
    assert corner.tolist() == whole[(whole < 400).all(1)].tolist()


def test_boxes_of_very_different_sizes_are_each_honoured(counter):
    result = counter.count(INPUTS / "mixed_sizes.png", [(24, 24, 96, 96), (53, 173, 67, 187)])
    sides = np.sqrt(result.objects.sides.prod(1))
    assert ((sides > 50).sum(), (sides < 20).sum(), result.count) == (6, 30, 36)


@pytest.mark.parametrize("zoom", [0.25, 0.5, 2, 4])
def test_borrowed_examples_find_the_scale_over_a_factor_of_four(counter, zoom):
    source = pictures.scatter((640, 480), 25, 56)
    target = pictures.scatter((int(300 * zoom) + 200,) * 2, 12, int(56 * zoom), random_seed=3)
    assert (
        counter.count(target.pixels, exemplars=Exemplars(source.pixels, source.examples())).count
        == 12
    )


def test_doubtful_boxes_get_a_note(counter, coins):
    assert (
        "wildly"
        in counter.count(coins, [(21, 105, 67, 146), (305, 16, 60, 56), (50, 50, 56, 56)]).notes[0]
    )
    assert "only noise" in counter.count(INPUTS / "control/noise.tif", [(30, 30, 50, 50)]).notes[0]
    assert counter.count(coins, COIN_BOXES).notes == ()
