"""What `counting train` runs. The defaults made the shipped weights."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from timm.optim import Muon
from torch import Tensor

from counting.backbones import DEFAULT_BACKBONE, find_backbone
from counting.encoder import Encoder, best_device
from counting.errors import InputError
from counting.evaluation.datasets import read_dataset
from counting.methods.countformer.method import best_pass
from counting.methods.countformer.network import CountFormer
from counting.methods.refined.network import RefinedHead
from counting.runtime import Runtime
from counting.training import countformer, refined
from counting.training.artwork import Artwork
from counting.training.crops import LabelledCrops
from counting.training.lessons import PATCH
from counting.training.loop import Training, fit
from counting.training.scenes import GeneratedScenes, SceneRecipe
from counting.training.shapes import joined_pair
from counting.training.store import SceneStore
from counting.training.textures import Textures
from counting.trunk import Trunk
from counting.weights import load_network, locate_weights
from counting.workbench import Workbench

SIDE = 336
MIXED = SceneRecipe(SIDE, (31, 66), look_alike=0.13, other_kind=0.4, siblings=True)
ANY_SIZE = SceneRecipe(SIDE, (7, 230), empty=0.08)
PAIRS = SceneRecipe(SIDE, (22, 90), shape=joined_pair)
CROPS_PER_PHOTO = 24
PAPER_EPOCHS = 200
CHECKPOINT_EVERY = 100  # steps


@dataclass(frozen=True)
class Run:
    """The options of `counting train`. None leaves a choice to the recipe."""

    out: Path
    cache: Path  # artwork and encoded scenes, which runs share
    data: Path | None = None
    backbone: str | None = None
    steps: int | None = None
    scenes: int | None = None
    rate: float | None = None
    seed: int = 0
    weights: str | None = None  # to fine-tune

    @property
    def settings(self) -> dict[str, Any]:
        return {
            name: str(value) for name, value in asdict(self).items() if name not in ("out", "cache")
        }

    def fit(
        self,
        method: str,
        network: Any,
        optimiser: Any,
        loss: Any,
        steps: int,
        every: int = 0,
        validate: Any = None,
    ) -> Path:
        """`steps` is the recipe's number, which the run may override."""
        every = every or CHECKPOINT_EVERY
        return fit(
            Training(
                method,
                network,
                optimiser,
                loss,
                self.steps or steps,
                self.settings,
                self.seed,
                every,
                validate,
            ),
            self.out,
        )

    def frozen_backbone(self) -> str:
        backbone = self.backbone or DEFAULT_BACKBONE
        if find_backbone(backbone).patch != PATCH:
            raise InputError(
                f"Training needs a backbone with {PATCH} px patches, such as {DEFAULT_BACKBONE}."
            )
        return backbone

    @cached_property
    def art(self) -> Artwork:
        return Artwork.load(self.cache / "artwork")

    def encoded(self, name: str, scenes: GeneratedScenes | Textures) -> SceneStore:
        backbone = self.frozen_backbone()
        folder = self.cache / f"{name}-{backbone}-{scenes.seed}"
        return SceneStore(folder, scenes, Encoder(backbone, best_device()))

    def mixed_scenes(self) -> SceneStore:
        return self.encoded(
            "mixed", GeneratedScenes(self.art, MIXED, self.seed, self.scenes or 18_000)
        )


def _muon(network: torch.nn.Module, rate: float) -> torch.optim.Optimizer:
    return Muon(
        network.parameters(),
        lr=rate,
        weight_decay=0.03,
        adjust_lr_fn="match_rms_adamw",
        nesterov=True,
    )


def _placed(network: Any) -> Any:
    return network.to(best_device(), memory_format=torch.channels_last)


def train_refined(run: Run) -> Path:
    store = run.mixed_scenes()
    torch.manual_seed(run.seed)
    head = _placed(RefinedHead(run.frozen_backbone(), find_backbone(run.frozen_backbone()).width))

    def loss(step: int, rng: Generator) -> Tensor:
        return refined.lessons_loss(
            head, refined.draw_lessons(rng, store, siblings=True), best_device()
        )

    optimiser = _muon(head, run.rate or 4e-3)
    return run.fit("refined", head, optimiser, loss, 14_000)


def fine_tune_refined(run: Run, data: Path) -> Path:
    samples = [
        sample for sample in read_dataset(data, "train") if len(sample.points) and len(sample.boxes)
    ]
    if not samples:
        raise InputError(f"No photo in {data} has both boxes and points.")
    head = _placed(load_network(RefinedHead, "refined", locate_weights(run.weights, "refined")))
    if run.backbone not in (None, head.backbone):
        raise InputError(f"These weights were trained on {head.backbone}, not {run.backbone}.")
    crops = LabelledCrops(
        samples, SIDE, run.seed, run.scenes or min(CROPS_PER_PHOTO * len(samples), 6000)
    )
    store = SceneStore(run.out / "crops", crops, Encoder(head.backbone, best_device()))

    def loss(step: int, rng: Generator) -> Tensor:
        head.eval()  # a few photos would skew the normalisation's statistics
        return refined.lessons_loss(
            head, refined.draw_lessons(rng, store, siblings=False), best_device()
        )

    optimiser = _muon(head, run.rate or 3e-4)
    return run.fit("refined", head, optimiser, loss, 400)


def train_countformer(run: Run) -> Path:
    mixed = run.mixed_scenes()
    many, few = math.ceil(len(mixed) / 4), math.ceil(len(mixed) / 30)
    # Each with the fewest objects that a scene must hold, and its share of the batches.
    stores = [
        (mixed, 6, 0.42),
        (run.encoded("any-size", GeneratedScenes(run.art, ANY_SIZE, run.seed + 1, many)), 0, 0.44),
        (run.encoded("pairs", GeneratedScenes(run.art, PAIRS, run.seed + 2, few)), 0, 0.08),
        (run.encoded("textures", Textures(run.art, SIDE, run.seed + 3, few)), 0, 0.06),
    ]
    torch.manual_seed(run.seed)
    network = _placed(CountFormer(run.frozen_backbone(), SIDE, [128, 48, 16, 8], frozen=True))

    def loss(step: int, rng: Generator) -> Tensor:
        chosen = rng.choice(len(stores), countformer.BATCH, p=[share for _, _, share in stores])
        batch = [countformer.draw_scene(rng, *stores[one][:2]) for one in chosen]
        return countformer.scenes_loss(network, batch, best_device())

    optimiser = _muon(network, run.rate or 3e-3)
    return run.fit("countformer", network, optimiser, loss, 5000)


def train_paper_countformer(run: Run, data: Path) -> Path:
    samples, held_out = read_dataset(data, "train"), read_dataset(data, "val")
    backbone = run.backbone or "dinov2-base"
    if not find_backbone(backbone).depth:
        raise InputError("CountFormer needs a transformer backbone.")
    torch.manual_seed(run.seed)
    network = CountFormer(backbone, 224, [256] * 4, frozen=False)
    network.trunk = Trunk(backbone)
    network, per_epoch = _placed(network), math.ceil(len(samples) / countformer.BATCH)

    def loss(step: int, rng: Generator) -> Tensor:
        order = np.random.default_rng([run.seed, step // per_epoch]).permutation(len(samples))
        batch = [samples[number] for number in np.array_split(order, per_epoch)[step % per_epoch]]
        return countformer.paper_loss(network, rng, batch, best_device())

    @torch.inference_mode()
    def validate() -> float:
        counts = (
            best_pass(network, one.photo(), True, Workbench(Runtime())).density.sum()
            for one in held_out
        )
        return float(
            np.mean(
                [
                    abs(float(found) - len(one.points))
                    for found, one in zip(counts, held_out, strict=True)
                ]
            )
        )

    optimiser = torch.optim.AdamW(
        network.parameters(), run.rate or 6.25e-6, (0.9, 0.95), weight_decay=0.05
    )
    every = per_epoch * math.ceil(10 / per_epoch)  # each epoch, unless an epoch is only a few steps
    return run.fit(
        "countformer", network, optimiser, loss, PAPER_EPOCHS * per_epoch, every, validate
    )


def train(method: str, run: Run) -> Path:
    """Train from generated scenes or, with `run.data`, from a labelled folder."""
    if run.weights and not (run.data and method == "refined"):
        raise InputError("--weights names the refined weights to fine-tune, so it needs --data.")
    if run.data:
        return (fine_tune_refined if method == "refined" else train_paper_countformer)(
            run, run.data
        )
    return (train_refined if method == "refined" else train_countformer)(run)
