"""Eight-bit linear layers, which a CPU runs about twice as fast as float32 ones."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

SMOOTHING = 0.45  # the share of each input channel's range that moves into the weights
WEIGHT_STEPS = 63  # seven bits: with eight, sums overflow on processors without VNNI


class QuantisedLinear(nn.Module):
    gain: Tensor
    codes: Tensor
    steps: Tensor

    def __init__(self, linear: nn.Linear, ranges: Tensor, convolves: bool = False) -> None:
        """`ranges` is the (2, inputs) usual lowest and highest value of each input channel."""
        super().__init__()
        self.convolves = convolves
        inputs, weights = ranges.abs().amax(0), linear.weight.abs().amax(0)
        gain = weights.clamp_min(1e-4) ** (1 - SMOOTHING) / inputs.clamp_min(1e-3) ** SMOOTHING
        low, high = (float(end) for end in (ranges * gain).aminmax())
        self.step = (high - low) / 255
        self.zero = round(-low / self.step)
        scaled = linear.weight / gain
        steps = scaled.abs().amax(1, keepdim=True) / WEIGHT_STEPS
        self.register_buffer("gain", gain)
        self.register_buffer("codes", (scaled / steps).round().to(torch.int8))
        self.register_buffer("steps", steps)
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        x = torch.fake_quantize_per_tensor_affine(x * self.gain, self.step, self.zero, 0, 255)
        if not self.convolves:
            return nn.functional.linear(x, self.codes.float() * self.steps, self.bias)
        kernels = self.codes[..., None, None].float() * self.steps[..., None, None]
        convolved = nn.functional.conv2d(x[:, None].permute(0, 3, 1, 2), kernels, self.bias)
        return convolved.permute(0, 2, 3, 1).flatten(1, 2)


def quantise(model: nn.Module, ranges: dict[str, Tensor], convolves: bool) -> None:
    """Replace the layers that `ranges` names. OpenVINO turns them into integer arithmetic.

    With `convolves` they do the same sums as 1 x 1 convolutions.
    """
    for name, extremes in ranges.items():
        layer = QuantisedLinear(model.get_submodule(name), extremes.float(), convolves)  # type: ignore[arg-type]
        model.set_submodule(name, layer)


def measure_ranges(model: nn.Module, calls: Sequence[tuple[Tensor, ...]]) -> dict[str, Tensor]:
    """The ranges of each linear layer's inputs, averaged over calls of the model."""
    seen: dict[nn.Module, list[Tensor]] = {}

    def record(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        seen.setdefault(layer, []).append(torch.stack(inputs[0].flatten(0, -2).aminmax(dim=0)))

    layers = {name: one for name, one in model.named_modules() if isinstance(one, nn.Linear)}
    hooks = [layer.register_forward_pre_hook(record) for layer in layers.values()]
    with torch.no_grad():
        for arguments in calls:
            model(*arguments)
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(seen[layer]).mean(0).half() for name, layer in layers.items()}
