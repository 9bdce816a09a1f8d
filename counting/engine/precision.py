"""The quickest arithmetic that a device has for the small networks."""

import torch


def working_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has it."""
    native = (device.type == "cuda" and torch.cuda.is_bf16_supported(False)) or (
        device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    )
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    return torch.autocast(
        device.type,
        torch.bfloat16,
        cache_enabled=False,
        enabled=wanted and working_precision(device) == torch.bfloat16,
    )
