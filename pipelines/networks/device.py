"""The choice of device and precision."""

import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from pipelines import host
from pipelines.errors import LabError

ZERO_GPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")

_chosen: torch.device | None = None
why_not_cuda = ""  # if there is a card, and the CPU was chosen in its place


def choose(name: str | None = None) -> None:
    """Run on `name` (cpu, cuda, cuda:1) from now on; by default on CUDA if there is a card that torch supports."""
    global _chosen, why_not_cuda
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    known = ["cpu", "cuda", *cards] if cards else ["cpu"]
    if name and name not in known:
        raise LabError(f"This machine has no device “{name}”; choose from {', '.join(known)}.")
    wanted = torch.device(name or ("cuda" if cards else "cpu"))
    why_not_cuda = _why_unsupported(wanted) if wanted.type == "cuda" and not ZERO_GPU else ""
    if why_not_cuda and name:
        raise LabError(why_not_cuda)
    _chosen = torch.device("cpu") if why_not_cuda else wanted
    torch.backends.cudnn.deterministic = True  # so that a seed gives the same picture twice


def _why_unsupported(card: torch.device) -> str:
    """A card runs binaries of its own generation up to its own version, and PTX of any version up to its own."""
    own, built = torch.cuda.get_device_capability(card), torch.cuda.get_arch_list()
    for kind, major, minor in re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(built)):
        if (int(major), int(minor)) <= own and (kind == "compute" or int(major) == own[0]):
            return ""
    if torch.version.hip or not built:  # neither names its architectures so
        return ""
    return (
        f"The {torch.cuda.get_device_name(card)} (compute capability {own[0]}.{own[1]}) is not supported by "
        f"torch {torch.__version__}; to use it, install a build of torch that is made for it."
    )


def current() -> torch.device:
    if _chosen is None:
        choose()
    assert _chosen is not None
    return _chosen


def is_gpu() -> bool:
    return current().type == "cuda"


def precision() -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Emulated, it is slower than float32."""
    if is_gpu():
        return torch.bfloat16 if torch.cuda.get_device_capability(current())[0] >= 8 else torch.float32
    return cpu_precision()


def cpu_precision() -> torch.dtype:
    native = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def describe() -> str:
    return f"{title()}, {precision_name()}"


def title() -> str:
    if ZERO_GPU:
        return "ZeroGPU"
    cores = torch.get_num_threads()
    return torch.cuda.get_device_name(current()) if is_gpu() else f"CPU, {cores} core{'s' * (cores > 1)}"


def precision_name() -> str:
    return "bf16" if precision() == torch.bfloat16 else "fp32"


def frozen[Network: nn.Module](network: Network, dtype: torch.dtype | None = None) -> Network:
    """Ready a trained network for inference: on the device, in its precision, channels last."""
    network.eval().requires_grad_(False).to(current(), dtype or precision())
    return network.to(memory_format=torch.channels_last)


def frozen_on_cpu[Network: nn.Module](network: Network) -> Network:
    """As `frozen`, for a network that is small enough to need no GPU."""
    return network.eval().requires_grad_(False).to(cpu_precision(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def place(pictures: Tensor) -> Tensor:
    """Put an (N, C, H, W) batch in the form that `frozen` networks take."""
    return pictures.to(current(), precision()).contiguous(memory_format=torch.channels_last)


def autocast() -> torch.autocast:
    """Mixed precision for networks that are being trained."""
    return torch.autocast(current().type, torch.bfloat16, enabled=precision() == torch.bfloat16)


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU allocator raises a plain RuntimeError.
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or "can't allocate memory" in str(error)


@contextmanager
def releasing_memory(frugal: bool = False) -> Iterator[None]:
    """Hand back what a long job held, however it ends. A `frugal` one gives up some speed for a lower peak."""
    host.current.keep_freed_memory(not frugal)
    try:
        yield
    finally:
        host.current.keep_freed_memory(True)
        host.current.return_freed_memory()
        if is_gpu():
            gc.collect()
            torch.cuda.empty_cache()
