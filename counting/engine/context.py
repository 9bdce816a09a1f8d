"""What a method may ask for during one count: networks, pixels and features."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from pydantic import ValidationError
from torch import Tensor

from counting.core.backbones import find_backbone
from counting.core.detection import Detection, WeightsIdentity
from counting.core.errors import FailedOnPhotoError, InputError
from counting.core.options import Options
from counting.core.photo import Photo
from counting.core.progress import LOOKING, Preview, Progress, no_progress
from counting.engine.caches import Caches
from counting.engine.tiles import Tile, as_tensor, cut
from counting.engine.weight_files import locate_weights, weights_digest
from counting.engine.weights import Network, load_network

BATCH_CELLS = {"cpu": 1200, "mps": 8000, "cuda": 60_000}  # given to a network in one call
Detector = Callable[[Photo, Options, "ModelContext"], Detection]


@dataclass
class ModelContext:
    caches: Caches
    progress: Progress = no_progress
    preview: Preview | None = None
    _loading_seconds: float = 0  # left out of a result's time, so that backbones compare fairly
    _pictures: dict[str, Tensor] = field(default_factory=dict)

    @property
    def device(self) -> torch.device:
        return self.caches.device

    def run(self, detect: Detector, photo: Photo, options: Options) -> Detection:
        began = time.perf_counter()
        try:
            with torch.inference_mode():
                detection = detect(photo, options, self)
        except (torch.OutOfMemoryError, MemoryError) as error:
            raise FailedOnPhotoError(
                "Ran out of memory. Try a smaller backbone, a lower k or a smaller photo."
            ) from error
        except ValidationError as error:
            raise FailedOnPhotoError(
                "The model's numbers overflowed on this photo. Try another backbone."
            ) from error
        return detection.changed(seconds=time.perf_counter() - began - self._loading_seconds)

    def network(
        self, build: type[Network], method: str, weights: str | None, backbone: str | None = None
    ) -> tuple[Network, WeightsIdentity]:
        """A method's trained network, which must suit `backbone` if one was asked for."""
        path = locate_weights(weights, method)
        digest = weights_digest(path)
        network = self.caches.model(
            (method, digest), lambda: load_network(build, method, path).to(self.device)
        )
        if backbone not in (None, network.backbone):
            raise InputError(f"These weights were trained on {network.backbone}, not {backbone}.")
        name = weights and "/".join(Path(weights).parts[-2:])  # enough to tell them by, and no more
        return network, WeightsIdentity(sha256=digest, name=name)

    def batch_size(self, cells: int) -> int:
        """How many pieces of this many cells to give a network at once."""
        return max(1, BATCH_CELLS[self.device.type] // cells)

    def pixels(self, photo: Photo, tiles: Sequence[Tile]) -> Tensor:
        """Tiles of one size as (B, 3, H, W) uint8."""
        if photo.key not in self._pictures:
            device = self.device if self.device.type == "cuda" else "cpu"
            self._pictures[photo.key] = as_tensor(photo.pixels).to(device)
        return torch.cat([cut(self._pictures[photo.key], tile) for tile in tiles])

    def thumbnail(self, photo: Photo, tile: Tile) -> Tensor:
        """A small tile as (3, H, W) uint8, cached because reducing a large photo is slow."""
        key = "maps", photo.key, tile
        if (pixels := self.caches.recall(key)) is None:
            self.remember(key, pixels := self.pixels(photo, [tile])[0].to(self.device))
        return pixels

    def features(
        self,
        photo: Photo,
        backbone: str,
        tiles: Sequence[Tile],
        all_taps: bool = False,
        eight_bit: bool = False,
    ) -> Iterator[Tensor]:
        """Each tile's (rows, columns, channels) features in turn, from the cache or encoded in batches."""
        batch = self.batch_size(
            tiles[0].width * tiles[0].height // find_backbone(backbone).patch ** 2
        )
        about = "features", photo.key, backbone, all_taps, eight_bit
        for start in range(0, len(tiles), batch):
            chosen = tiles[start : start + batch]
            found = {tile: self.caches.recall((*about, tile)) for tile in chosen}
            self.report(start, len(tiles))  # also for cached ones, so that a recount can be stopped
            if missing := [tile for tile, features in found.items() if features is None]:
                encoded = self.encode(photo, backbone, missing, all_taps, eight_bit)
                for tile, features in zip(missing, encoded, strict=True):
                    found[tile] = kept = features.clone()
                    self.remember((*about, tile), kept)
            yield from (found[tile] for tile in chosen)  # type: ignore[misc]

    def report(self, done: int, total: int) -> None:
        part = f": part {done + 1} of {total}" if total > 1 else ""
        self.progress(f"{LOOKING}{part}", done, total)

    def encode(
        self, photo: Photo, backbone: str, tiles: Sequence[Tile], all_taps: bool, eight_bit: bool
    ) -> Tensor:
        began = time.perf_counter()
        encoder = self.caches.encoder(backbone, eight_bit, self.progress)
        self._loading_seconds += time.perf_counter() - began
        pixels = self.pixels(photo, tiles)
        began = time.perf_counter()
        features = encoder(pixels, all_taps, tiles[0].bare_below)
        if self.device.type == "cpu" and not eight_bit:  # a GPU returns before it has finished
            work = len(tiles) * find_backbone(backbone).gigaflops(features.shape[1:3].numel())
            self.caches.note_speed(work, time.perf_counter() - began)
        return features

    def remember(self, key: tuple[Hashable, ...], values: Tensor) -> None:
        self.caches.remember(key, values)
