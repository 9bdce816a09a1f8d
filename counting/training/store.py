"""Scenes encoded once by the frozen backbone and kept on disk, in shards that a rerun reuses."""

import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import save_file
from torch.utils.data import DataLoader, Subset
from tqdm import tqdm

from counting.backbones.encoder import Encoder
from counting.io.files import write_file
from counting.methods.refined.similarity import COLOURS_PER_CELL
from counting.training.scenes.canvas import OBJECT
from counting.training.scenes.generator import Scene, Scenes

SHARD = 300
TRIES = 1000  # random draws after which a store is taken to hold no usable scene


@dataclass(frozen=True)
class EncodedScene:
    features: torch.Tensor  # (rows, columns, channels)
    colours: torch.Tensor  # (3, 4 * rows, 4 * columns) uint8
    objects: np.ndarray
    boxes_back: int


def _encode(scene: Scene, encoder: Encoder) -> dict[str, np.ndarray]:
    """Features are stored as bytes, scaled per channel, which halves the disk that they need."""
    pixels = torch.from_numpy(scene.pixels).permute(2, 0, 1)[None]
    features = encoder(pixels, all_taps=True)[0].float()
    low, high = features.amin((0, 1)), features.amax((0, 1))
    step = (high - low).clamp_min(1e-4) / 255
    side = len(features) * COLOURS_PER_CELL
    return {
        "codes": ((features - low) / step).round().byte().cpu().numpy(),
        "scale": torch.stack([low, step]).cpu().numpy(),
        "colours": cv2.resize(scene.pixels, (side, side), interpolation=cv2.INTER_AREA),
        "objects": scene.objects.view(np.uint8),
        "boxes_back": np.array([scene.boxes_back]),
    }


def _unchanged(scene: Scene) -> Scene:
    return scene


class SceneStore:
    def __init__(self, folder: Path, scenes: Scenes, encoder: Encoder, origin: str) -> None:
        """Encode those of `scenes` that `folder` does not hold yet.

        `origin` is a digest of all that they are made from. Shards of another are deleted.
        """
        self.origin, label = f"{origin} {len(scenes)}", folder / "origin.txt"
        if not label.exists() or label.read_text() != origin:
            for shard in folder.glob("*-*.safetensors"):
                shard.unlink()
            write_file(label, origin.encode())
        self._length = len(scenes)
        starts = range(0, len(scenes), SHARD)
        spans = [range(start, min(start + SHARD, len(scenes))) for start in starts]
        shards = {folder / f"{span.start}-{span.stop}.safetensors": span for span in spans}
        missing = {path: span for path, span in shards.items() if not path.exists()}
        if missing:
            wanted = Subset(scenes, [n for span in missing.values() for n in span])  # type: ignore[arg-type, var-annotated]
            workers = max(1, (os.cpu_count() or 1) - 1)
            made = iter(DataLoader(wanted, None, num_workers=workers, collate_fn=_unchanged))  # type: ignore[arg-type]
            for path, span in tqdm(missing.items(), "Encoding scenes", unit="shard"):
                arrays = {
                    f"{number}.{name}": array
                    for number in span
                    for name, array in _encode(next(made), encoder).items()
                }
                save_file(arrays, path.with_suffix(".part"))
                path.with_suffix(".part").replace(path)
        self._shards = [safe_open(path, "pt") for path in shards]

    def __len__(self) -> int:
        return self._length

    def objects(self, number: int) -> np.ndarray:
        return self._read(number, "objects").numpy().view(OBJECT)

    def __getitem__(self, number: int) -> EncodedScene:
        low, step = self._read(number, "scale")
        features = torch.addcmul(low, self._read(number, "codes").float(), step)
        colours, boxes_back = self._read(number, "colours"), self._read(number, "boxes_back")
        return EncodedScene(
            features, colours.permute(2, 0, 1), self.objects(number), int(boxes_back)
        )

    def _read(self, number: int, name: str) -> torch.Tensor:
        return self._shards[number // SHARD].get_tensor(f"{number}.{name}")
