"""The backbones of CountingDINO's Table 3. Adding one takes one entry in `BACKBONES`."""

from dataclasses import dataclass

from counting.core.errors import InputError

DEFAULT_BACKBONE = "dinov2-small-reg"
TAPS = 4  # evenly spaced blocks whose output is kept; the last is the model's own output


@dataclass(frozen=True)
class Backbone:
    repo: str  # on the Hugging Face Hub; timm's own entry gives the normalisation
    patch: int  # pixels per feature cell
    width: int  # feature channels
    depth: int  # transformer blocks; 0 for the ResNet
    licence: str = "Apache-2.0"

    @property
    def megabytes(self) -> int:
        """Roughly, the download's size."""
        return round(4 * (12 * self.depth * self.width**2 or 23.5e6) / 1e7) * 10

    def gigaflops(self, tokens: int) -> float:
        """Arithmetic in one pass over `tokens` cells, from which waits are estimated."""
        per_token = self.depth * (24 * self.width**2 + 4 * tokens * self.width) or 5e6
        return tokens * per_token / 1e9


BACKBONES = {
    "dinov2-small-reg": Backbone("timm/vit_small_patch14_reg4_dinov2.lvd142m", 14, 384, 12),
    "dinov2-base-reg": Backbone("timm/vit_base_patch14_reg4_dinov2.lvd142m", 14, 768, 12),
    "dinov2-large-reg": Backbone("timm/vit_large_patch14_reg4_dinov2.lvd142m", 14, 1024, 24),
    "dinov2-small": Backbone("timm/vit_small_patch14_dinov2.lvd142m", 14, 384, 12),
    "dinov2-base": Backbone("timm/vit_base_patch14_dinov2.lvd142m", 14, 768, 12),
    "dinov2-large": Backbone("timm/vit_large_patch14_dinov2.lvd142m", 14, 1024, 24),
    "dino-small": Backbone("timm/vit_small_patch8_224.dino", 8, 384, 12),
    "dino-base": Backbone("timm/vit_base_patch8_224.dino", 8, 768, 12),
    "dino-resnet50": Backbone("facebook/dino-resnet-50", 8, 512, 0),
    "mae-base": Backbone("timm/vit_base_patch16_224.mae", 16, 768, 12, "CC-BY-NC-4.0"),
    "mae-large": Backbone("timm/vit_large_patch16_224.mae", 16, 1024, 24, "CC-BY-NC-4.0"),
    "clip-base": Backbone("timm/vit_base_patch16_clip_224.openai", 16, 768, 12),
    "clip-large": Backbone("timm/vit_large_patch14_clip_224.openai", 14, 1024, 24),
}


def find_backbone(name: str) -> Backbone:
    if not isinstance(name, str) or name not in BACKBONES:
        raise InputError(f"Unknown backbone {name!r}. Choose one of: {', '.join(BACKBONES)}.")
    return BACKBONES[name]
