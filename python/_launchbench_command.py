"""The command `launchbench` of an installed package, which becomes the executable inside it.

It lies outside the package, so that it also works in a Python that can't import that.
"""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # A watched program must not inherit what Python has changed: two signals, and the locale.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        os.environ.pop("LC_CTYPE", None)
    os.execv(Path(__file__).parent / "launchbench/_programs/launchbench", sys.argv)
