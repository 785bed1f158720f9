"""Chooses where models train, and in what precision.

The choice is written `cpu/bfloat16`, and reaches each trial as its device. So every worker of a run does
the arithmetic that the run records, whatever its own processor would have chosen.
"""

from importlib.util import find_spec

from imsyn.core.problems import Failure, error

PRECISIONS = ("float32", "bfloat16")


def choose_device(wanted: str | None) -> tuple[str, str]:
    """A torch device and a precision. What `wanted` leaves open is the fastest that is here."""
    if not find_spec("torch"):
        raise Failure(error("the agreement task needs PyTorch", "Install it with `pip install torch`."))
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    device, _, precision = (wanted or ("cuda" if gpus else "cpu")).partition("/")
    if device not in ("cpu", *gpus) and not (device == "cuda" and gpus):
        raise Failure(error(f"PyTorch finds no device `{device}` here", "Use --device cpu."))
    if not precision:
        if device == "cpu":
            native = torch.cpu._is_avx512_bf16_supported()
        else:
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bfloat16" if native else "float32"
    if precision not in PRECISIONS:
        raise Failure(
            error(f"`{precision}` is not a precision", f"Write {device}/float32 or {device}/bfloat16.")
        )
    return device, precision


def device_details(device: str) -> dict[str, str]:
    import torch

    return {} if device == "cpu" else {"gpu": torch.cuda.get_device_name(device)}
