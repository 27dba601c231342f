"""Where to measure: the caller's GPU and stream. Frameworks are asked only if already imported."""

import operator
import sys
from dataclasses import dataclass
from typing import Any, Protocol

from launchbench import _native


class HasCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


Stream = HasCudaStream | int


@dataclass(frozen=True)
class Place:
    stream: int
    device: int | None  # None is the stream's, or else the current one.
    current_streams: tuple[int, ...]  # The frameworks', of which one may be capturing.


def check_place(stream: Stream | None, device: int | None) -> tuple[int | None, int | None]:
    """Gives the stream's handle and the GPU's index."""
    handle = None if stream is None else _handle_of(stream)
    return handle, None if device is None else whole_number(device, "device", "a GPU's index")


def has_other_ranks() -> bool:
    """In PyTorch's process group, or else by the launcher's variables."""
    group: Any = sys.modules.get("torch.distributed")
    if group is not None and group.is_available() and group.is_initialized():
        return bool(group.get_world_size() > 1)
    return _native.count_ranks() > 1


def find_place(stream: Stream | None, device: int | None) -> Place:
    handle, device = check_place(stream, device)
    gpus = _native.count_gpus()
    if device is not None and device >= gpus:
        raise ValueError(f"there is no GPU {device}: this process sees {gpus}")
    current = []
    torch: Any = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        current.append(torch.cuda.current_stream(device).cuda_stream)
        if device is None and not handle:
            device = torch.cuda.current_device()
    if (cupy := sys.modules.get("cupy")) is not None:
        current.append(cupy.cuda.get_current_stream(-1 if device is None else device).ptr)
    if handle is None:  # A stream that somebody chose says more than the default one.
        handle = next(filter(None, current), 0)
    return Place(handle, device, tuple(current))


def _handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        stream = (protocol() if callable(protocol) else protocol)[1]
    else:  # PyTorch and CuPy, from before they had the protocol.
        stream = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    handle = whole_number(stream, "stream", "an object with __cuda_stream__, or a stream's handle")
    # 0, 1 and 2 are the default streams. Any other handle is an address.
    if 2 < handle < 4096 or handle >= 2**64:
        raise ValueError(f"{handle} is not a stream's handle")
    return handle


def whole_number(value: Any, argument: str, wanted: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{argument} must be {wanted}, not {value!r}")
    if operator.index(value) < 0:
        raise ValueError(f"{argument} must be {wanted}, not {value!r}")
    return operator.index(value)
