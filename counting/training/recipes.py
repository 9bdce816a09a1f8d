"""What `counting train` runs. The model cards say which options made the shipped weights."""

import hashlib
import math
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import save
from timm.optim import Muon
from torch import Tensor
from tqdm import tqdm

from counting.backbones.encoder import Encoder, choose_device
from counting.backbones.openvino_graph import ranges_file
from counting.backbones.quantised import measure_ranges
from counting.backbones.timm_model import BackboneModel
from counting.core.backbones import DEFAULT_BACKBONE, find_backbone
from counting.core.errors import InputError
from counting.engine.context import ModelContext
from counting.engine.runtime import Runtime
from counting.engine.tiles import as_tensor
from counting.engine.weight_files import locate_weights, weights_digest
from counting.engine.weights import load_network
from counting.evaluation.datasets import Sample, read_dataset
from counting.io.files import write_file
from counting.methods.countformer.method import best_pass
from counting.methods.countformer.network import CountFormer
from counting.methods.outlines.network import Outliner
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.settings import Scale, Thresholds
from counting.training import countformer, refined
from counting.training.crops import LabelledCrops
from counting.training.loop import BATCH, Training, fit
from counting.training.outlines import Masked, outlines_loss
from counting.training.questions import PATCH
from counting.training.scenes.artwork import Artwork
from counting.training.scenes.generator import GeneratedScenes, SceneRecipe, Scenes
from counting.training.scenes.shapes import joined_pair
from counting.training.scenes.textures import Textures
from counting.training.scenes.trades import TradeScenes, slender
from counting.training.store import SceneStore

SIDE = 336
MIXED = SceneRecipe(SIDE, (31, 66), look_alike=0.13, other_kind=0.4, siblings=True)
TABLETOP = replace(MIXED, sizes=(26, 62))
ANY_SIZE = SceneRecipe(SIDE, (7, 230), empty=0.08)
PAIRS = SceneRecipe(SIDE, (22, 90), shape=joined_pair)
CROPS_PER_PHOTO = 24
PAPER_EPOCHS = 200
CHECKPOINT_EVERY = 100  # steps


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _contents(folder: Path, pattern: str) -> list[int]:
    return [zlib.crc32(path.read_bytes()) for path in sorted(folder.glob(pattern))]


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
    weights: str | None = None  # to start from
    photos: Path | None = None  # labelled, to learn from beside the scenes
    preset: str | None = None

    def fit(
        self,
        method: str,
        network: Any,
        optimiser: Any,
        loss: Any,
        steps: int,
        inputs: list[str],
        every: int = 0,
        validate: Any = None,
    ) -> Path:
        """`steps` is the recipe's number, which the run may override."""
        settings = {
            name: str(value)
            for name, value in asdict(self).items()
            if name not in ("out", "cache", "preset") and value is not None
        }
        steps, every = self.steps or steps, every or CHECKPOINT_EVERY
        return fit(
            Training(
                method,
                network,
                optimiser,
                loss,
                steps,
                settings,
                _digest(inputs),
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

    def encoded(self, name: str, scenes: Scenes, eight_bit: bool = False) -> SceneStore:
        backbone = self.frozen_backbone()
        code, art = (
            _contents(Path(__file__).parent, "scenes/*.py"),
            _contents(self.cache, "artwork/*/*/*"),
        )
        recipe = repr(getattr(scenes, "recipe", "")).split("<function")[0]
        folder = self.cache / f"{name}-{backbone}-{scenes.seed}"
        encoder = Encoder(backbone, choose_device(), eight_bit)
        return SceneStore(folder, scenes, encoder, _digest(code, art, recipe, eight_bit))

    def cropped(self, crops: LabelledCrops, head: RefinedHead) -> SceneStore:
        code, eight_bit = _contents(Path(__file__).parent, "crops.py"), head.scale.eight_bit
        origin = _digest(
            code, [one.stamp for one in crops.samples], crops.seed, crops.object_cells, eight_bit
        )
        return SceneStore(
            self.out / "crops", crops, Encoder(head.backbone, choose_device(), eight_bit), origin
        )

    def first_head(self) -> tuple[RefinedHead, str]:
        """The weights to start from, and their digest."""
        path = locate_weights(self.weights, "refined")
        head = load_network(RefinedHead, "refined", path)
        if self.backbone not in (None, head.backbone):
            raise InputError(f"These weights were trained on {head.backbone}, not {self.backbone}.")
        return head, weights_digest(path)


def _labelled(folder: Path) -> list[Sample]:
    samples = [
        one for one in read_dataset(folder, "train") if len(one.points) and len(one.sizing_boxes)
    ]
    if not samples:
        raise InputError(f"No photo in {folder} has both boxes and points.")
    return samples


def _muon(network: torch.nn.Module, rate: float) -> torch.optim.Optimizer:
    return Muon(
        network.parameters(),
        lr=rate,
        weight_decay=0.03,
        adjust_lr_fn="match_rms_adamw",
        nesterov=True,
    )


def _placed(network: Any) -> Any:
    return network.to(choose_device(), memory_format=torch.channels_last)


def train_refined(run: Run) -> Path:
    samples, scenes = _labelled(run.photos) if run.photos else [], run.scenes or 16_200
    torch.manual_seed(run.seed)
    backbone = run.frozen_backbone()
    head, first = (
        run.first_head()
        if run.weights
        else (RefinedHead(backbone, find_backbone(backbone).width), "")
    )
    head.scale, head.thresholds = Scale(), Thresholds()
    stores = {
        run.encoded(
            "tabletop", GeneratedScenes(run.seed, scenes * 8 // 27, run.art, TABLETOP), True
        ): 0.3,
        run.encoded(
            "trades", TradeScenes(run.seed + 1, scenes * 10 // 27, run.art, SIDE), True
        ): 0.35,
    }
    if samples:
        crops = LabelledCrops(run.seed + 2, scenes // 3, samples, SIDE, (1.9, 4.2), varied=True)
        stores[run.cropped(crops, head)] = 0.35

    def loss(step: int, rng: Generator) -> Tensor:
        return refined.questions_loss(head, refined.draw_questions(rng, stores), choose_device())

    optimiser = _muon(_placed(head), run.rate or (3e-3 if run.weights else 4e-3))
    return run.fit(
        "refined",
        head,
        optimiser,
        loss,
        9000 if run.weights else 20_000,
        [first, *(one.origin for one in stores)],
    )


def fine_tune_refined(run: Run, data: Path) -> Path:
    samples, (head, first) = _labelled(data), run.first_head()
    cells = 0.85 * head.scale.fewest_object_cells, 1.25 * head.scale.object_cells
    many = run.scenes or min(CROPS_PER_PHOTO * len(samples), 6000)
    store = run.cropped(LabelledCrops(run.seed, many, samples, SIDE, cells, varied=False), head)

    def loss(step: int, rng: Generator) -> Tensor:
        head.eval()  # a few photos would skew the normalisation's statistics
        return refined.questions_loss(
            head, refined.draw_questions(rng, {store: 1}), choose_device()
        )

    optimiser = _muon(_placed(head), run.rate or 3e-4)
    return run.fit("refined", head, optimiser, loss, 400, [first, store.origin])


def train_outlines(run: Run) -> Path:
    many = math.ceil((run.scenes or 2700) / 3)
    generated = (
        (GeneratedScenes(run.seed, many, run.art, replace(MIXED, sizes=(26, 110))), 0.22),
        (TradeScenes(run.seed + 1, many, run.art, SIDE), 0.1),
        (TradeScenes(run.seed + 2, many, run.art, SIDE, slender, (40, 110)), 0.34),
    )
    sets = []
    for scenes, share in generated:
        made = tqdm(map(scenes.__getitem__, range(many)), "Drawing scenes", many)
        sets.append(
            (
                [
                    Masked.of(one.pixels, one.masks, one.objects["point"])
                    for one in made
                    if len(one.objects)
                ],
                share,
            )
        )
    samples = _labelled(run.photos) if run.photos else []
    for group in sorted({one.group for one in samples}):
        masked = ((one, one.masks()) for one in samples if one.group == group)
        sets.append(
            (
                [
                    Masked.of(one.photo().pixels, masks, one.points)
                    for one, masks in masked
                    if masks is not None
                ],
                0.16,
            )
        )
    torch.manual_seed(run.seed)
    network, sets = _placed(Outliner()), [one for one in sets if one[0]]

    def loss(step: int, rng: Generator) -> Tensor:
        return outlines_loss(network, rng, sets, choose_device())

    inputs = [str(_contents(Path(__file__).parent, "scenes/*.py")), *(one.stamp for one in samples)]
    return run.fit("outlines", network, _muon(network, run.rate or 5e-3), loss, 12_000, inputs)


def measure_backbone(run: Run) -> Path:
    """The ranges of a backbone's values on 48 scenes, which eight-bit arithmetic needs."""
    model, calls = BackboneModel(run.frozen_backbone()).eval(), []
    positions = model.positions().at(SIDE // PATCH, SIDE // PATCH)
    for scenes in (
        GeneratedScenes(run.seed, 48, run.art, TABLETOP),
        TradeScenes(run.seed + 1, 48, run.art, SIDE),
    ):
        calls += [
            (as_tensor(scenes[number].pixels), positions) for number in range(0, len(scenes), 2)
        ]
    write_file(
        path := run.out / ranges_file(run.frozen_backbone()).name,
        save(measure_ranges(model, calls)),
    )
    return path


def train_countformer(run: Run) -> Path:
    mixed = run.encoded("mixed", GeneratedScenes(run.seed, run.scenes or 18_000, run.art, MIXED))
    many, few = math.ceil(len(mixed) / 4), math.ceil(len(mixed) / 30)
    # Each with the fewest objects that a scene must hold, and its share of the batches.
    stores = [
        (mixed, 6, 0.42),
        (run.encoded("any-size", GeneratedScenes(run.seed + 1, many, run.art, ANY_SIZE)), 0, 0.44),
        (run.encoded("pairs", GeneratedScenes(run.seed + 2, few, run.art, PAIRS)), 0, 0.08),
        (run.encoded("textures", Textures(run.seed + 3, few, run.art, SIDE)), 0, 0.06),
    ]
    torch.manual_seed(run.seed)
    network = _placed(CountFormer(run.frozen_backbone(), SIDE, [128, 48, 16, 8], frozen=True))

    def loss(step: int, rng: Generator) -> Tensor:
        chosen = rng.choice(len(stores), BATCH, p=[share for _, _, share in stores])
        batch = [countformer.draw_scene(rng, *stores[one][:2]) for one in chosen]
        return countformer.scenes_loss(network, batch, choose_device())

    optimiser = _muon(network, run.rate or 3e-3)
    return run.fit("countformer", network, optimiser, loss, 5000, [one[0].origin for one in stores])


def train_paper_countformer(run: Run, data: Path) -> Path:
    samples, held_out = read_dataset(data, "train"), read_dataset(data, "val")
    backbone = run.backbone or "dinov2-base"
    if not find_backbone(backbone).depth:
        raise InputError("CountFormer needs a transformer backbone.")
    torch.manual_seed(run.seed)
    network = CountFormer(backbone, 224, [256] * 4, frozen=False)
    network.encoder = BackboneModel(backbone)
    network, per_epoch = _placed(network), math.ceil(len(samples) / BATCH)

    def loss(step: int, rng: Generator) -> Tensor:
        order = np.random.default_rng([run.seed, step // per_epoch]).permutation(len(samples))
        batch = [samples[number] for number in np.array_split(order, per_epoch)[step % per_epoch]]
        return countformer.paper_loss(network, rng, batch, choose_device())

    @torch.inference_mode()
    def validate() -> float:
        counts = (
            best_pass(network, one.photo(), True, ModelContext(Runtime().caches)).density.sum()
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
        "countformer",
        network,
        optimiser,
        loss,
        PAPER_EPOCHS * per_epoch,
        [one.stamp for one in samples + held_out],
        every,
        validate,
    )


class Recipe(NamedTuple):
    on_scenes: Callable[[Run], Path]
    on_data: Callable[[Run, Path], Path] | None
    options: tuple[str, ...]  # which of those that not every recipe has


RECIPES = {
    "refined": Recipe(train_refined, fine_tune_refined, ("data", "weights", "photos")),
    "countformer": Recipe(train_countformer, train_paper_countformer, ("data", "preset")),
    "outlines": Recipe(train_outlines, None, ("photos",)),
    "ranges": Recipe(measure_backbone, None, ()),
}


def train(name: str, run: Run) -> Path:
    """Train from generated scenes or, with `run.data`, from a labelled folder alone."""
    recipe = RECIPES[name]
    for option in ("data", "weights", "photos", "preset"):
        if getattr(run, option) and option not in recipe.options:
            raise InputError(f"`counting train {name}` cannot use --{option}.")
    if run.preset and not run.data:
        raise InputError("The paper preset needs --data FOLDER.")
    if run.data and run.photos:
        raise InputError(
            "Give --data to fine-tune on photos alone, or --photos to mix them with scenes."
        )
    return recipe.on_data(run, run.data) if run.data and recipe.on_data else recipe.on_scenes(run)
