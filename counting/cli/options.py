"""Command-line options, made from the one model of a count's options."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import click

from counting.core.backbones import BACKBONES

PATH = click.Path(path_type=Path)
BACKBONE_HELP = f"One of: {', '.join(BACKBONES)}."
device_option = click.option(
    "--device", metavar="NAME", help="cpu, cuda, cuda:1 or mps. By default, the best that there is."
)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.translate(str.maketrans("()[],;", "      ")).split()]


def _exactly(word: str, sample: str) -> Callable[[str], list[float]]:
    def numbers(text: str) -> list[float]:
        try:
            return [value for value, _ in zip(_numbers(text), _numbers(sample), strict=True)]
        except ValueError:
            raise ValueError(f"{text!r} is not {word} numbers, as in {sample}.") from None

    return numbers


box, point = _exactly("four", "10,20,50,60"), _exactly("two", "10,20")


def named_box(text: str) -> tuple[str, list[float]]:
    name, equals, numbers = text.rpartition("=")
    if not equals:
        raise ValueError(f"{text!r} is not a name and a box, as in red=10,20,50,60.")
    return name, box(numbers)


def named_point(text: str) -> list[Any]:
    name, equals, numbers = text.rpartition("=")
    return [*point(numbers), *[name] * bool(equals)]


def polygon(text: str) -> list[tuple[float, float]]:
    try:
        numbers = _numbers(text)
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise ValueError(f"{text!r} is not pairs of numbers, as in 0,0,400,300.") from None


def named_polygon(text: str) -> tuple[str, list[Any]]:
    """Three numbers are a circle's centre and radius."""
    name, equals, numbers = text.rpartition("=")
    if not equals:
        raise ValueError(f"{text!r} is not a name and its corners, as in A1=0,0,400,300.")
    return name, circle if len(circle := _numbers(numbers)) == 3 else polygon(numbers)


def named_limits(text: str) -> tuple[str, list[float | None]]:
    name, _, limits = text.rpartition("=")
    try:
        low, high = (float(end) if end.strip() else None for end in limits.split(":"))
    except ValueError:
        raise ValueError(
            f"{text!r} is not a measurement and its limits, as in area=20:500 or area=20:."
        ) from None
    return name.strip(), [low, high]


def _by_name(named: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(named)) < len(named):
        raise click.UsageError("Each region or filter needs a name of its own.")
    return dict(named)


def _by_class(named: Sequence[tuple[str, Any]]) -> dict[str, list[Any]]:
    return {name: [one for other, one in named if other == name] for name, _ in named}


def _only(regions: Sequence[Any]) -> Any:
    if len(regions) > 1:
        raise click.UsageError(
            "Give one --region. For several, name each: --regions A=0,0,400,300."
        )
    return regions[0] if regions else None


class Spelling(NamedTuple):
    """How an option is typed, where its name and type do not say."""

    flags: tuple[str, ...]
    metavar: str
    parse: Any = str
    gather: Callable[[Sequence[Any]], Any] | None = None  # makes one value of all that were given


SPELLINGS = {
    "boxes": Spelling(("--box",), "X1,Y1,X2,Y2", box, list),
    "negatives": Spelling(("--not", "--negative"), "X1,Y1,X2,Y2", box, list),
    "classes": Spelling(("--class",), "NAME=X1,Y1,X2,Y2", named_box, _by_class),
    "region": Spelling(("--region",), "X,Y,X,Y,...", polygon, _only),
    "added": Spelling(("--add", "--added"), "[NAME=]X,Y", named_point, list),
    "removed": Spelling(("--remove", "--removed"), "X,Y", point, list),
    "moved": Spelling(("--move", "--moved"), "X,Y,X,Y", box, list),
    "regions": Spelling(
        ("--regions",), "NAME=X,Y,X,Y,...|NAME=X,Y,RADIUS", named_polygon, _by_name
    ),
    "filters": Spelling(("--filter", "--filters"), "NAME=LOW:HIGH", named_limits, _by_name),
    "pixel_size": Spelling(("--pixel-size",), "LENGTH", float),
    "k": Spelling(("-k", "--k"), "LEVEL", int),
    "weights": Spelling(("--weights",), "PATH|REPO"),
}


def _option(name: str, field: Any) -> click.Option:
    """One that is not given is None or empty, so that the model's default applies."""
    flag, text = name.replace("_", "-"), field.description
    if field.annotation is bool:
        switch = f"--{flag}/--no-{flag}" if field.default else f"--{flag}"
        return click.Option([switch, name], is_flag=True, default=None, help=text)
    usual = Spelling((f"--{flag}",), name.upper(), float if field.annotation is float else str)
    flags, metavar, parse, gather = SPELLINGS.get(name, usual)
    text += " Repeat it." if gather not in (None, _only) else ""
    text += f" Default: {field.default}." if field.default and name != "method" else ""
    return click.Option(
        [*flags, name],
        type=parse,
        metavar=metavar,
        multiple=bool(gather),
        callback=(lambda _, __, values: gather(values)) if gather else None,
        help=text,
    )


class CountingCommand(click.Command):
    """Takes the options of `count` that `offers` accepts. They are made late, to keep help quick."""

    def __init__(self, *given: Any, offers: Callable[[str], bool], **named: Any) -> None:
        super().__init__(*given, **named)
        self._offers = offers

    @cached_property
    def _options(self) -> list[click.Parameter]:
        from counting.core.options import Options

        fields = Options.model_fields.items()
        return [
            _option(name, one) for name, one in fields if one.description and self._offers(name)
        ]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return self._options + super().get_params(ctx)


def protect(sources: Sequence[Path], target: Path) -> None:
    if target.exists() and any(source.exists() and source.samefile(target) for source in sources):
        raise click.UsageError(
            f"Saving to {target} would overwrite the input. Choose another name."
        )
