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
    available = _usable_devices()
    device, _, precision = (wanted or ("cuda" if "cuda" in available else "cpu")).partition("/")
    if device not in available:
        hint = f"Choose from {', '.join(available)}."
        raise Failure(error(f"PyTorch can use no device `{device}` here", hint))
    if not precision:
        precision = "bfloat16" if _has_bfloat16(device) else "float32"
    if precision not in PRECISIONS:
        raise Failure(
            error(f"`{precision}` is not a precision", f"Write {device}/float32 or {device}/bfloat16.")
        )
    return device, precision


def device_details(device: str) -> dict[str, str]:
    import torch

    gpu = {"gpu": torch.cuda.get_device_name(device)} if device.startswith("cuda") else {}
    return gpu | {"threads": "1"}  # as the trainer sets them


def _usable_devices() -> list[str]:
    import torch

    devices = ["cpu"]
    # A GPU whose driver is too old is counted all the same, but is not available.
    if torch.cuda.is_available():
        devices += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        devices.append("mps")
    return devices


def _has_bfloat16(device: str) -> bool:
    import torch

    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return device != "mps" and torch.cuda.is_bf16_supported(including_emulation=False)
