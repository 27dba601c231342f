"""Counts of launches and copies in code that is compiled as the program runs."""

import torch
import triton
import triton.language as tl

from waits.scoring import Work, counting_case

x = torch.rand(256, 256, device="cuda")


@triton.jit
def negate(values):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN201 (Triton reads them)
    places = values + tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(places, -tl.load(places))


def in_triton() -> Work:
    return lambda: (negate[(256,)](x), negate[(256,)](x))


def in_torch_compile() -> Work:
    compiled = torch.compile(lambda values: (values @ values).sin() + 1)
    return lambda: compiled(x).cpu()


def in_torch_compile_with_graphs() -> Work:
    compiled = torch.compile(lambda values: (values @ values).cos() + 1, mode="reduce-overhead")
    return lambda: compiled(x).cpu()


CASES = {
    make.__name__.removeprefix("in_"): counting_case(make)
    for make in (in_triton, in_torch_compile, in_torch_compile_with_graphs)
}
