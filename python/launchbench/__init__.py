"""Says whether the host or the device limits some GPU code, where it waits, and if a change helped.

Import it before anything uses CUDA, so that it sees every call to the driver. It imports no
framework, and needs no GPU until it measures.
"""

import sys

if "t" in sys.abiflags:  # Loading the extension would crash.
    raise ImportError(
        "launchbench can't be imported in a free-threaded Python. Use an ordinary one, or run your "
        "program unchanged under the command: launchbench watch -- python ..."
    )

from launchbench._errors import MeasurementError, NoGpuError, OutOfDataError
from launchbench._expect import Counted, expect, no_waits
from launchbench._measuring import compare, measure, sweep
from launchbench._native import version as __version__
from launchbench._results import Comparison, Figure, Measurement, Ratio
from launchbench._saving import save
from launchbench._waits import Origin, Wait, find_waits
from launchbench._watching import Watched, watch

__all__ = [
    "Comparison",
    "Counted",
    "Figure",
    "Measurement",
    "MeasurementError",
    "NoGpuError",
    "Origin",
    "OutOfDataError",
    "Ratio",
    "Wait",
    "Watched",
    "__version__",
    "compare",
    "expect",
    "find_waits",
    "measure",
    "no_waits",
    "save",
    "sweep",
    "watch",
]
