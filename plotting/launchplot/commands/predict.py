"""`launchplot predict`."""

import argparse
from dataclasses import asdict
from pathlib import Path

from launchplot.commands.options import Subparsers, number_between
from launchplot.console import note, print_json
from launchplot.prediction import (
    MOST_PARAMETER_BYTES,
    Constants,
    Prediction,
    constants_of,
    predict,
    with_parameters,
)
from launchplot.results.inputs import load_run
from launchplot.results.warnings import run_warnings
from launchplot.text import counted
from launchplot.units import format_count, format_time

_BLOCKING = {
    True: "yes: the queue fills, and then each call waits for a kernel to finish",
    False: "no",
    None: "unknown: the queue may hold more, so control may come back sooner",
}


def add_parser(subparsers: Subparsers) -> None:
    summary = "predict when a burst of launches returns and completes"
    parser = subparsers.add_parser("predict", help=summary, description=summary)
    parser.add_argument("file", metavar="FILE", type=Path, help="a result file")
    parser.add_argument(
        "--launches",
        metavar="N",
        required=True,
        type=number_between(1, 1e12, whole=True),
        help="how many kernels one thread launches into one stream",
    )
    parser.add_argument(
        "--kernel-us",
        metavar="D",
        required=True,
        type=number_between(0, 1e12),
        help="how long each kernel runs, in microseconds",
    )
    parser.add_argument(
        "--call-us",
        metavar="C",
        type=number_between(0, 1e12),
        help="the host's time for each launch in your loop, in microseconds "
        "(default: that of a bare launch from C++)",
    )
    parser.add_argument(
        "--param-bytes",
        metavar="B",
        type=number_between(0, MOST_PARAMETER_BYTES, whole=True),
        help="the size of each kernel's parameters; large ones make the call slower, and let "
        "fewer launches fit in the queue (default: none)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    result = load_run(args.file)
    constants = constants_of(result, None if args.call_us is None else args.call_us * 1e3)
    if args.param_bytes is not None:
        size = int(args.param_bytes)
        constants = with_parameters(constants, result, size, args.call_us is not None)
    launches, kernel_ns = int(args.launches), args.kernel_us * 1e3
    prediction = predict(constants, launches, kernel_ns)
    for warning in (*run_warnings([result]), *constants.notes):
        note(f"warning: {warning}")
    if args.json:
        request = {"launches": launches, "kernel_ns": kernel_ns, "depth": constants.depth}
        print_json(request | asdict(prediction) | {"constants": asdict(constants)})
    else:
        print(f"{counted(launches, 'kernel')} of {format_time(kernel_ns)} on {result.gpu.name}")
        _print_in_words(prediction, constants)
        if args.call_us is None:
            print(
                "That is a plain launch from C++. A framework's costs more: give it as --call-us."
            )
    return 0


def _print_in_words(prediction: Prediction, constants: Constants) -> None:
    graph_ns = prediction.graph_complete_ns
    graph = "unknown: the file has no undisturbed gap/graph"
    if graph_ns is not None:
        graph = f"{format_time(graph_ns)} for each replay, once it is built"
    pace = "the host's launch calls" if prediction.launch_bound else "the device"
    depth = ("at least " if constants.depth_at_least else "") + format_count(constants.depth)
    print(f"  Host has control back after  {format_time(prediction.returned_ns)}")
    print(f"  All are complete after       {format_time(prediction.complete_ns)}")
    print(f"  Host blocks                  {_BLOCKING[prediction.host_blocks]}")
    print(f"  Pace is set by               {pace}")
    print(f"  As one graph                 {graph}")
    print(
        f"This assumes {format_time(constants.per_launch_ns)} of the host's time for each launch, "
        f"{format_time(constants.gap_ns)} between kernels,\n"
        f"{format_time(constants.round_trip_ns)} to launch an empty kernel and wait for it, "
        f"and room for {depth} launches in the queue."
    )
