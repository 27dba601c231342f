"""Scores find_waits, no_waits and expect, beside PyTorch's sync warning and CUPTI.

The groups:
  hidden, planted      waits at known lines, and clean functions
  harmless             a loader's workers and graph captures inside a block
  origins              the lines inside transformers and Lightning
  GROUP-crowded        those four again, with every CPU busy and a neighbour on the GPU
  libraries, compilers counts of launches and copies; and as GROUP-preloaded
  overhead             what recording costs

It needs launchbench, its build (LAUNCHBENCH_BUILD) with the target launch_cost, PyTorch,
torchvision, transformers, accelerate, Lightning, CuPy, Numba and JAX.
"""

import sys

from cases import BUILD, Group, Stage, main, parser_for
from load import crowded_machine

FINDING = ("hidden", "planted", "harmless", "origins")
COUNTING = ("libraries", "compilers")


def stages(recorder: str) -> list[Stage]:
    late = [Group(name, f"waits.{name}") for name in (*FINDING, *COUNTING)]
    preload = {"LD_PRELOAD": recorder}
    preloaded = [Group(f"{name}-preloaded", f"waits.{name}", preload) for name in COUNTING]
    crowded = [Group(f"{name}-crowded", f"waits.{name}") for name in FINDING]
    return [
        Stage(late + preloaded),
        Stage(crowded, load=crowded_machine),
        Stage([Group("overhead", "waits.overhead")], is_timed=True),
    ]


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--pairs", type=int, default=300, help="for the overhead")
    parser.add_argument("--recorder", default=str(BUILD.resolve() / "launchbench-recorder.so"))
    options = parser.parse_args()
    sys.exit(main(options, stages(options.recorder)))
