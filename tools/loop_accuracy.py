"""Scores measure and compare, beside plain loops and real graphs.

The groups, which run one at a time:
  harmless   a graph's replay afterwards, and another thread's capture
  one_stream_cupy, one_stream_jax   the same replay, in a process with kernels in only one stream
  quick      a 10 µs kernel, the time that measuring takes, identical functions and small changes
  uneven     calls that overlap or differ, and a loader
  waiting    calls with many waits
  graphs     as_graph and speedup_at_most
  cache      device_cold and cold_l2
  green      a green context's stream
  rank0, rank1   two ranks with a collective; choose both, as 'rank*'

It needs launchbench, PyTorch, torchvision, transformers, CuPy and JAX.
"""

import sys
import tempfile

from cases import Group, Stage, main, parser_for

ALONE = ("harmless", "quick", "uneven", "waiting", "graphs", "cache", "green")


def stages(folder: str) -> list[Stage]:
    job = {"WORLD_SIZE": "2", "RENDEZVOUS": f"file://{folder}/ranks", "GLOO_SOCKET_IFNAME": "lo"}
    ranks = [Group(f"rank{rank}", "loops.ranks", job | {"RANK": str(rank)}) for rank in range(2)]
    alone = [Stage([Group(name, f"loops.{name}")], is_timed=True) for name in ALONE]
    for framework in ("cupy", "jax"):
        group = Group(f"one_stream_{framework}", "loops.one_stream", {"FRAMEWORK": framework})
        alone.insert(1, Stage([group], is_timed=True))
    return [Stage(ranks), *alone]


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--trials", type=int, default=100, help="of identical functions")
    parser.add_argument("--pairs", type=int, default=7, help="of a plain loop and a measure")
    parser.add_argument("--verbose", action="store_true", help="print launchbench's sentences")
    with tempfile.TemporaryDirectory() as shared_folder:
        sys.exit(main(parser.parse_args(), stages(shared_folder)))
