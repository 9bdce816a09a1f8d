"""`counting count` and `counting compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from counting.backbones import DEFAULT_BACKBONE
from counting.cli.options import (
    BACKBONE_HELP,
    PATH,
    box,
    boxes_option,
    method_options,
    named_box,
    region_option,
)
from counting.errors import InputError

if TYPE_CHECKING:
    from counting.counter import Counter

PROMPT = ("boxes", "classes", "negatives")


def _protect(sources: list[Path], target: Path) -> None:
    if target.exists() and any(source.exists() and source.samefile(target) for source in sources):
        raise InputError(f"Saving to {target} would overwrite the input. Choose another name.")


def _describe(row: dict[str, Any]) -> str:
    if "error" in row:
        return f"{row['image']}: not counted: {row['error']}"
    classes = (
        [f"{name} {count}" for name, count in row["counts"].items()]
        if len(row["counts"]) > 1
        else []
    )
    details = "; ".join([*classes, row["method"], *row.get("notes", [])])
    return f"{row['image']}: {round(row['count'], 1)} ({details})"


def _borrow_examples(source: Path, options: dict[str, Any]) -> dict[str, Any]:
    """`options` with their boxes, or a project's, turned into exemplars of `source`."""
    from counting.exemplars import Exemplars
    from counting.project import SUFFIX

    prompt = {name: options[name] for name in PROMPT}
    is_project = source.suffix.lower() == SUFFIX
    if is_project and any(prompt.values()):
        raise InputError(f"{source} brings its own boxes. Leave out --box, --class and --not.")
    exemplars = Exemplars.load(source) if is_project else Exemplars(source, **prompt)
    return {name: value for name, value in options.items() if name not in PROMPT} | {
        "exemplars": exemplars
    }


def _make_counter() -> "Counter":
    """Each photo is counted once, so little is worth caching."""
    from counting.counter import Counter
    from counting.runtime import Runtime

    return Counter(runtime=Runtime(feature_bytes=100_000_000))


def _job_settings(options: dict[str, Any]) -> dict[str, Any]:
    """What must be the same for a batch to carry on from an earlier run."""
    from counting.document import Document

    if exemplars := options.get("exemplars"):
        drawn = Document.of_request(exemplars.photo, exemplars.request).model_dump(
            include={"classes", "negatives"}
        )
        return options | {"exemplars": [exemplars.photo.key, drawn]}
    return options


@click.command()
@click.argument("sources", nargs=-1, required=True, type=PATH, metavar="PHOTO|FOLDER...")
@boxes_option
@click.option(
    "--not",
    "--negative",
    "negatives",
    type=box,
    multiple=True,
    metavar="X1,Y1,X2,Y2",
    help="Something not to count. Repeat it.",
)
@click.option(
    "--class",
    "named_boxes",
    type=named_box,
    multiple=True,
    metavar="NAME=X1,Y1,X2,Y2",
    help="An example of a named class. Repeat it.",
)
@click.option(
    "--examples",
    type=PATH,
    help="The photo that the boxes are on (by default the first), or a .counting project.",
)
@region_option
@method_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each photo.")
@click.option(
    "--save",
    "--overlay",
    "saves",
    type=PATH,
    multiple=True,
    help="Export one photo's result: .png, .jpg, .density.png, .raw-density.png, .csv, "
    ".json (COCO), .npy or .counting.",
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
def count(
    sources: tuple[Path, ...],
    named_boxes: tuple[tuple[str, list[float]], ...],
    examples: Path | None,
    as_json: bool,
    saves: tuple[Path, ...],
    out: Path | None,
    formats: tuple[str, ...],
    **options: Any,
) -> int:
    """Count the objects in photos."""
    from tqdm import tqdm

    from counting import batch
    from counting.export import find_format
    from counting.images import Photo, load_photo
    from counting.request import make_request
    from counting.result import Result

    options["classes"] = {
        name: [one for other, one in named_boxes if other == name] for name, _ in named_boxes
    }
    photos = batch.find_photos(sources)
    single = len(sources) == 1 and not sources[0].is_dir() and not out
    if saves and not single:
        raise InputError("--save takes one photo. For several, use --out and --format.")
    if formats and not out:
        raise InputError("--format needs --out. For one photo, use --save.")
    endings = [find_format(name) for name in formats or ["jpg"]]
    for path in saves:
        find_format(path.name)
        _protect([*sources, *filter(None, [examples])], path)
    if (
        not examples
        and len(photos) > 1
        and (request := make_request(**options)).method == "refined"
        and request.classes
    ):
        examples = next(iter(photos.values()))
        click.echo(
            f"The boxes are taken to be on {examples}. Name another photo with --examples.",
            err=True,
        )
    if examples:
        options = _borrow_examples(examples, options)
    make_request(**options)

    first = load_photo(sources[0]) if single else None  # a bad file is refused before torch loads
    counter = _make_counter()

    def count_one(photo: Photo) -> Result:
        return counter.count(photo, **options)

    if first:
        result = count_one(first)
        for path in saves:
            result.save(path)
        rows = iter([result.to_dict()])
    elif out:
        rows = batch.count_into(count_one, photos, out, _job_settings(options), endings)
    else:
        rows = map(batch.as_row, photos, batch.count_each(count_one, list(photos.values())))
    failed = False
    for row in tqdm(rows, total=len(photos), unit="photo", disable=single or None, leave=False):
        with tqdm.external_write_mode():
            click.echo(json.dumps(row) if as_json else _describe(row))
        failed |= "error" in row
    return int(failed)


@click.command()
@click.argument("source", type=PATH, metavar="PHOTO")
@boxes_option
@region_option
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["countingdino"],
    metavar="NAME",
    help="Repeat it (default countingdino).",
)
@click.option(
    "--backbone",
    "backbones",
    multiple=True,
    metavar="NAME",
    help=f"For CountingDINO. Repeat it. {BACKBONE_HELP}",
)
@click.option(
    "-k", "--k", "levels", type=int, multiple=True, help="For CountingDINO. Repeat it (default 1)."
)
@click.option("--true-count", type=click.IntRange(0), help="Show each one's error.")
@click.option("--before-threshold", is_flag=True, help="Draw the density before the threshold.")
@click.option(
    "--save",
    "--out",
    type=PATH,
    default="comparison.png",
    show_default=True,
    help="The figure: .png, .jpg, .pdf or .svg.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each panel.")
def compare(
    source: Path,
    boxes: Any,
    region: Any,
    methods: tuple[str, ...],
    backbones: tuple[str, ...],
    levels: tuple[int, ...],
    true_count: int | None,
    before_threshold: bool,
    save: Path,
    as_json: bool,
) -> int:
    """Compare methods, backbones and levels on one photo."""
    from counting import compare as comparing
    from counting.counter import Counter
    from counting.document import Document
    from counting.files import write_file
    from counting.images import load_photo

    if (backbones or levels) and "countingdino" not in methods:
        raise InputError("--backbone and -k vary CountingDINO. Add --method countingdino.")
    if (kind := save.suffix.lower()[1:]) not in ("png", "jpg", "jpeg", "pdf", "svg"):
        raise InputError("The figure's name must end with .png, .jpg, .pdf or .svg.")
    _protect([source], save)
    choices = comparing.combinations(methods, backbones or [DEFAULT_BACKBONE], levels or [1])
    photo = load_photo(source)
    document = Document(size=photo.size, true_count=true_count)
    for panel in comparing.compare(Counter(), photo, boxes, choices, region):
        document.panels.append(panel)
        if as_json:
            figures = (
                panel.outcome.model_dump(include={"count", "seconds"})
                if panel.outcome
                else {"count": None, "error": panel.error}
            )
            click.echo(json.dumps(panel.settings.options() | figures))
        else:
            detail = comparing.caption(panel.outcome, true_count) if panel.outcome else panel.error
            click.echo(f"{panel.settings.title}: {detail}")
    write_file(save, comparing.comparison_figure(photo, document, before_threshold, kind))
    return int(any(panel.error for panel in document.panels))
