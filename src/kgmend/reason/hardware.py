"""Choosing the device and the precision of matrix products."""

import torch

from kgmend.errors import KgmendError

# Below this width, rounding the operands costs more than the faster product saves.
_MIN_WIDTH_FOR_BFLOAT16 = 256


def choose_device(name: str | None = None) -> torch.device:
    try:
        return torch.zeros(1, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError) as error:
        raise KgmendError(f'The device "{name}" cannot be used: {str(error).splitlines()[0]}') from error


def choose_precision(name: str | None, device: torch.device, width: int) -> torch.dtype:
    """Weights, optimiser state and losses are float32 either way."""
    if name is None:
        name = "bfloat16" if width >= _MIN_WIDTH_FOR_BFLOAT16 and _has_bfloat16(device) else "float32"
    return torch.bfloat16 if name == "bfloat16" else torch.float32


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
