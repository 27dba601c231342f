"""Counts of launches and copies in each library. All but the first are first used late."""

import atexit
import os
from typing import Any

import cupy
import jax
import numpy
import torch

from waits.scoring import Work, counting_case

matrix = torch.rand(256, 256, device="cuda")


def cublas() -> Work:
    half = matrix.half()
    return lambda: (matrix @ matrix, matrix @ matrix[0], torch.addmm(half[0], half, half).cpu())


def cudnn() -> Work:
    net = torch.nn.Sequential(torch.nn.Conv2d(16, 32, 3), torch.nn.BatchNorm2d(32)).cuda()
    images = matrix.view(4, 16, 32, 32)
    return lambda: net(images).sum().backward()


def cufft() -> Work:
    return lambda: torch.fft.irfft2(torch.fft.rfft2(matrix))


def cusolver() -> Work:
    positive = matrix @ matrix.T + torch.eye(256, device="cuda")
    return lambda: (torch.linalg.cholesky(positive), torch.linalg.eigh(positive))


def nccl() -> Work:
    os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")
    group, received = torch.distributed, torch.empty_like(matrix)
    group.init_process_group("nccl", store=group.HashStore(), rank=0, world_size=1)
    atexit.register(group.destroy_process_group)

    def exchange() -> None:  # With one rank, a plain sum would launch nothing.
        group.all_reduce(received, group.ReduceOp.AVG)
        group.all_gather_into_tensor(received, matrix)
        group.all_to_all_single(received, matrix)

    return exchange


def in_cupy() -> Work:
    on_host = numpy.ones((64, 64), "float32")
    array = cupy.asarray(on_host)
    return lambda: cupy.sin(array @ cupy.asarray(on_host)).sum().get()


def in_numba() -> Work:
    vars(numpy).setdefault("row_stack", numpy.vstack)  # numba-cuda needs it; NumPy 2.5 has none.
    from numba import cuda

    def double(values: Any) -> None:
        values[cuda.grid(1)] *= 2

    kernel, on_host = cuda.jit(double), numpy.ones(256 * 256, "float32")
    array = cuda.to_device(on_host)
    return lambda: (array.copy_to_device(on_host), kernel[256, 256](array), array.copy_to_host())


def in_jax() -> Work:
    step = jax.jit(lambda values: jax.numpy.tanh(values * 2).sum(0))
    on_host = numpy.ones((64, 64), "float32")
    return lambda: numpy.asarray(step(jax.device_put(on_host)))


CASES = {
    make.__name__.removeprefix("in_"): counting_case(make)
    for make in (cublas, cudnn, cufft, cusolver, nccl, in_cupy, in_numba, in_jax)
}
