"""Profilers and tracers that the native code can't see, because they live in Python."""

import sys
from typing import Any


def active_profiler() -> str | None:
    torch: Any = sys.modules.get("torch.autograd.profiler")
    if getattr(torch, "_is_profiler_enabled", False):
        return "PyTorch's profiler"
    jax_state = getattr(sys.modules.get("jax._src.profiler"), "_profile_state", None)
    if any(getattr(jax_state, name, None) is not None for name in ("session", "profile_session")):
        return "JAX's profiler"
    if sys.getprofile() is not None:
        return "a Python profiler"
    if sys.gettrace() is not None:
        return "a Python debugger or coverage tool"
    if monitoring := getattr(sys, "monitoring", None):  # From Python 3.12.
        for tool in range(6):
            if monitoring.get_tool(tool) and monitoring.get_events(tool):
                return str(monitoring.get_tool(tool))
    return None
