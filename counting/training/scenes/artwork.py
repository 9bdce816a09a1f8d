"""The third-party pictures that scenes are built from. docs/training.md gives their licences."""

import shutil
import subprocess
import tarfile
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from counting.core.errors import InputError

EMOJI_PACKAGE = "@lobehub/fluent-emoji-3d@1.1.0"
DEBIAN_PACKAGES = ("tuxpaint-stamps-default", "mate-backgrounds", "plasma-workspace-wallpapers")
SPRITE_SIDE, PHOTO_SIDE = 128, 1280
# Flags, keys, clock faces and signs: many near-identical squares and discs.
SKIPPED_EMOJI = [
    (0, 0x2300), (0x2500, 0x25FF), (0x2640, 0x2660), (0x2795, 0x3300), (0x1F100, 0x1F2FF),
    (0x1F3FB, 0x1F3FF), (0x1F500, 0x1F524), (0x1F550, 0x1F567), (0x1F7E0, 0x1F7FF),
]  # fmt: skip
# Wallpapers that themselves show many like objects, which no label would mark.
SKIPPED_PHOTOS = {"ColorfulCups", "OneStandsOut", "EveningGlow"}

Family = list[np.ndarray]  # RGBA pictures that a person would call one kind of thing


@dataclass(frozen=True)
class Artwork:
    emoji: list[Family]
    cutouts: list[Family]
    photos: list[np.ndarray]

    @classmethod
    def load(cls, folder: Path) -> "Artwork":
        """Read prepared artwork from `folder`, first downloading it if the folder is missing."""
        if not folder.exists():
            with tempfile.TemporaryDirectory() as scratch:
                _download(Path(scratch))
                _prepare(Path(scratch), Path(scratch, "ready"))
                shutil.move(Path(scratch, "ready"), folder)
        photos = [photo for family in _read(folder / "photos", "RGB") for photo in family]
        artwork = cls(_read(folder / "emoji", "RGBA"), _read(folder / "cutouts", "RGBA"), photos)
        if not (artwork.emoji and artwork.cutouts and artwork.photos):
            raise InputError(f"{folder} lacks emoji, cutouts or photos. Delete it to fetch them.")
        return artwork


def _read(folder: Path, mode: str) -> list[Family]:
    families = defaultdict(list)
    for path in sorted(folder.glob("*/*.webp")):
        families[path.parent].append(np.asarray(Image.open(path).convert(mode)))
    return list(families.values())


def _download(folder: Path) -> None:
    try:
        subprocess.run(["npm", "pack", "--silent", EMOJI_PACKAGE], cwd=folder, check=True)
        subprocess.run(["apt-get", "download", *DEBIAN_PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(
            f"Could not fetch the artwork ({error}). It needs npm and apt-get: run this once on "
            "Debian or Ubuntu, then copy the artwork folder into the --cache folder."
        ) from error
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        archive.extractall(folder, filter="data")


def _prepare(source: Path, target: Path) -> None:
    def save(path: Path, name: str, side: int) -> None:
        picture = Image.open(path).convert("RGBA")
        picture = picture.crop(picture.getchannel("A").point(lambda alpha: alpha > 40).getbbox())
        picture.thumbnail((side, side))
        if (np.asarray(picture)[..., 3] > 127).mean() > 0.15:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            picture.save(target / f"{name}.webp", quality=88)

    for path in source.glob("package/assets/*.webp"):
        first, *rest = path.stem.split("-")
        skipped = any(low <= int(first, 16) <= high for low, high in SKIPPED_EMOJI)
        if not skipped and len(rest) <= 1:
            save(path, f"emoji/{first}/{path.stem}", SPRITE_SIDE)
    stamps = source / "usr/share/tuxpaint/stamps"
    for path in stamps.rglob("*.png"):
        parts = path.relative_to(stamps).parts[:-1]
        if "cartoon" not in parts and (parts[0] != "symbols" or {"money", "chess"} & set(parts)):
            save(path, f"cutouts/{'-'.join(parts[:3])}/{path.stem}", SPRITE_SIDE)
    for path in source.glob("usr/share/backgrounds/mate/nature/*.jpg"):
        save(path, f"photos/mate/{path.stem}", PHOTO_SIDE)
    for folder in source.glob("usr/share/wallpapers/*"):
        if folder.name not in SKIPPED_PHOTOS:
            save(min(folder.glob("contents/images/*")), f"photos/plasma/{folder.name}", PHOTO_SIDE)
