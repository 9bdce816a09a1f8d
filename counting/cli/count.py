"""`counting count`. Its imports come late, as they take a second or two."""

import json
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from counting.cli.options import PATH, CountingCommand, device_option, protect
from counting.core.errors import InputError

if TYPE_CHECKING:
    from counting.counter import Counter
    from counting.workflows.crews import Hire

DRAWN = ("boxes", "classes", "negatives")
CORRECTIONS = ("added", "removed", "moved")
Row = dict[str, Any]


def _describe(row: Row) -> str:
    if "error" in row:
        return f"{row['image']}: not counted: {row['error']}"
    classes = [f"{name} {count}" for name, count in row["counts"].items() if len(row["counts"]) > 1]
    classes += [
        f"in {name} {sum(counts.values()):g}"
        for name, counts in row.get("region_counts", {}).items()
    ]
    details = "; ".join([*classes, row["method"], *row.get("notes", [])])
    return f"{row['image']}: {round(row['count'], 1)} ({details})"


def _is_project(path: Path) -> bool:
    from counting.io.project import SUFFIX

    return path.suffix.lower() == SUFFIX and not path.is_dir()


def _borrowing(source: Path, options: dict[str, Any]) -> dict[str, Any]:
    """`options` with their boxes, or a project's, turned into exemplars of `source`."""
    from counting.exemplars import Exemplars

    drawn = {name: options[name] for name in DRAWN}
    if not _is_project(source):
        exemplars = Exemplars(source, channel=options["channel"], frame=options["frame"], **drawn)
    elif any(drawn.values()):
        raise InputError(f"{source} brings its own boxes. Leave out --box, --class and --not.")
    else:
        exemplars = Exemplars.load(source)
    return {name: one for name, one in options.items() if name not in DRAWN} | {
        "exemplars": exemplars
    }


def _make_counter() -> "Counter":
    from counting.workflows.tasks import make_counter

    return make_counter(click.get_current_context().params["device"])


def _hire(device: str | None, workers: int | None, ray: str | None) -> "Hire":
    from counting.workflows.cluster import ray_crew
    from counting.workflows.crews import local_crew

    if ray and workers:
        raise InputError("Give --ray or --workers, not both.")
    if ray:
        return partial(ray_crew, address=ray, device=device)
    return partial(local_crew, device=device, workers=workers)


def _export_project(
    path: Path, saves: Iterable[Path], recount: bool, options: dict[str, Any]
) -> list[Row]:
    from counting.io.exports.spreadsheets import photo_row
    from counting.job import Job

    allowed = (*CORRECTIONS, "learn", *["weights"] * recount)
    for name in (
        name for name, one in options.items() if name not in allowed and one not in (None, [], {})
    ):
        raise InputError(
            f"{path.name} brings its own settings, so {name} cannot be used. "
            "To count a photo with its boxes, name the project with --examples."
        )
    job = Job.open(path)
    job = job.recount(_make_counter(), options["weights"]) if recount else job
    if any(options[name] for name in CORRECTIONS):
        if len(job.results) != 1:
            raise InputError("--add, --remove and --move need a project of one counted photo.")
        corrected = job.results[0].corrected(
            **{name: options[name] for name in CORRECTIONS}, learn=options["learn"] is not False
        )
        job = Job(corrected.record, job.files)
    for target in saves:
        job.save(target)
    results = {result.entry.id: result.to_dict() for result in job.results}
    return [results.get(tally.entry.id) or photo_row(tally) for tally in job.tallies()]


def _count_one(path: Path, saves: Iterable[Path], options: dict[str, Any]) -> Row:
    from counting.core.options import parse_options
    from counting.io.images import load_photo

    photo = load_photo(
        path, parse_options(**options).reading
    )  # a bad file is refused before torch loads
    result = _make_counter().count(photo, **options)
    for target in saves:
        result.save(target)
    return result.to_dict()


def _count_many(
    sources: list[Path],
    examples: Path | None,
    out: Path | None,
    endings: list[str],
    hire: "Hire",
    options: dict[str, Any],
) -> Iterable[Row]:
    from tqdm import tqdm

    from counting.core.options import parse_options
    from counting.workflows.batch import Batch
    from counting.workflows.photos import find_photos
    from counting.workflows.tasks import Task

    photos = find_photos(sources)
    if len(photos) > 1 and any(options[name] for name in CORRECTIONS):
        raise InputError("--add, --remove and --move take one photo.")
    if not examples and len(photos) > 1:
        asked = parse_options(**options)
        if asked.spec.tells_kinds_apart and asked.own_classes:
            name = next(iter(photos))
            examples = Path(photos[name])
            click.echo(
                f"The boxes are taken to be on {name}. Name another photo with --examples.",
                err=True,
            )
    task = Task.of(_borrowing(examples, options) if examples else options, endings)
    batch = Batch(photos, task, hire)
    rows = batch.rows_into(out) if out else batch.rows()
    with tqdm(rows, total=len(photos), unit="photo", disable=None, leave=False) as bar:
        shares_the_screen = not bar.disable and sys.stdout.isatty()
        for row in bar:
            if shares_the_screen:
                bar.clear()
            yield row
            if shares_the_screen and "seconds" in row:  # rows of an earlier run fly by
                bar.refresh()


@click.command(cls=CountingCommand, offers=lambda name: True)
@click.argument("sources", nargs=-1, required=True, type=PATH, metavar="PHOTO|FOLDER|PROJECT...")
@click.option(
    "--examples",
    type=PATH,
    help="The photo that the boxes are on (by default the first), or a .counting project.",
)
@click.option(
    "--recount", is_flag=True, help="Count a project's photos again, keeping its corrections."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each photo.")
@click.option(
    "--save",
    "--overlay",
    "saves",
    type=PATH,
    multiple=True,
    help="Export one photo or project: .png, .jpg, .report.png, .csv, .xlsx, .json (COCO), "
    ".geojson, .roi.zip, .tif (a mask), .counting and others.",
)
@click.option(
    "--out",
    type=PATH,
    help="A new folder for counts.csv and each photo's exports. Run again to resume.",
)
@click.option(
    "--format",
    "formats",
    multiple=True,
    metavar="ENDING",
    help="What --out gets for each photo (default jpg). Repeat it.",
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    help="Processes for many photos. By default, enough for every core or GPU, if memory allows.",
)
@click.option("--ray", metavar="ADDRESS", help="Count on a Ray cluster: auto, or HOST:PORT.")
@device_option
def count(
    sources: list[Path],
    examples: Path | None,
    recount: bool,
    as_json: bool,
    saves: list[Path],
    out: Path | None,
    formats: list[str],
    workers: int | None,
    ray: str | None,
    device: str | None,
    **options: Any,
) -> int:
    """Count the objects in photos, or export a project."""
    from counting.io.exports import find_format

    single = len(sources) == 1 and not sources[0].is_dir() and not out and not ray
    project = any(map(_is_project, sources))
    if project and (examples or not single):
        raise InputError("Give a project by itself, and export it with --save.")
    if recount and not project:
        raise InputError("--recount is for a .counting project.")
    if saves and not single:
        raise InputError("--save takes one photo. For several, use --out and --format.")
    if formats and not out:
        raise InputError("--format needs --out. For one photo, use --save.")
    for path in saves:
        find_format(path.name)
        protect([*sources, *filter(None, [examples])], path)

    rows: Iterable[Row]
    if project:
        rows = _export_project(sources[0], saves, recount, options)
    elif single:
        rows = [
            _count_one(sources[0], saves, _borrowing(examples, options) if examples else options)
        ]
    else:
        endings = [find_format(one) for one in formats or ["jpg"] * bool(out)]
        rows = _count_many(sources, examples, out, endings, _hire(device, workers, ray), options)
    failed = False
    for row in rows:
        click.echo(json.dumps(row) if as_json else _describe(row))
        failed |= "error" in row
    return int(failed)
