"""The loops that timeline_traces.py records. Each is built to have one limit."""

import ctypes
import gc
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

Step = Callable[[], object]


@dataclass(frozen=True)
class Loop:
    step: Step
    finish: Step  # waits for the GPU
    without: dict[str, Step] = field(default_factory=dict)  # the step after each cause's remedy


@dataclass(frozen=True)
class Program:
    name: str
    build: Callable[[Path], Loop]  # takes the folder that holds programs.so
    limit: str
    words: str  # that the output must have
    steps: int = 10
    warm_up: int = 5
    tracer: str = "pytorch"
    with_stack: bool = False
    in_cuda: bool = False


CUDA_SOURCE = r"""
#include <cuda_profiler_api.h>
#include <dlfcn.h>

#include <chrono>

// Every loop in a kernel ends at a time on the GPU's clock, or after a count.
__device__ void spin(unsigned long long ns) {
  unsigned long long begin, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(begin));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - begin < ns);
}
__global__ void solve(unsigned long long ns) { spin(ns); }
__global__ void product() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  spin(100000);
}
__global__ void normalize() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  spin(3000);
}
__device__ unsigned turns;
__global__ void count_turns(cudaGraphConditionalHandle more) {
  cudaGraphSetConditional(more, ++turns % 20 != 0);
}

static cudaStream_t stream() {
  static cudaStream_t made = [] {
    cudaStream_t each{};
    cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking);
    return each;
  }();
  return made;
}

static void compute(int us) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(us);
  while (std::chrono::steady_clock::now() < end) {}
}

static cudaGraphExec_t while_graph() {
  cudaGraph_t graph{};
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandle more{};
  cudaGraphConditionalHandleCreate(&more, graph, 1, cudaGraphCondAssignDefault);
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  loop.conditional.handle = more;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node{};
#if CUDART_VERSION >= 13000
  if (cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop)) return nullptr;
#else
  if (cudaGraphAddNode(&node, graph, nullptr, 0, &loop)) return nullptr;
#endif
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  // Without count_turns in its body, the loop would never end.
  if (cudaStreamBeginCaptureToGraph(stream(), body, nullptr, nullptr, 0,
                                    cudaStreamCaptureModeRelaxed)) return nullptr;
  solve<<<1, 1, 0, stream()>>>(50000);
  count_turns<<<1, 1, 0, stream()>>>(more);
  if (cudaStreamEndCapture(stream(), &body) || cudaPeekAtLastError()) return nullptr;
  cudaGraphExec_t ready{};
  return cudaGraphInstantiate(&ready, graph, 0) ? nullptr : ready;
}

// Each step takes 1 to run as it is, or 0 to run without its cause, and gives CUDA's status.
extern "C" {
int finish(int) { return cudaDeviceSynchronize(); }
int profile(int on) { return on ? cudaProfilerStart() : cudaProfilerStop(); }

int allocating(int allocate) {
  void* memory = nullptr;
  if (allocate) cudaMalloc(&memory, 64 << 20);
  solve<<<1, 1, 0, stream()>>>(50000);
  cudaStreamSynchronize(stream());
  if (allocate) cudaFree(memory);
  return cudaGetLastError();
}

int polling(int poll) {
  solve<<<1, 1, 0, stream()>>>(400000);
  while (poll && cudaStreamQuery(stream()) == cudaErrorNotReady) compute(10);
  compute(300);
  const auto status = cudaGetLastError();
  return status == cudaErrorNotReady ? cudaSuccess : status;
}

int driver_wait(int wait) {
  static const auto synchronize = reinterpret_cast<int (*)(cudaStream_t)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuStreamSynchronize"));
  solve<<<1, 1, 0, stream()>>>(400000);
  if (wait) synchronize(stream());
  compute(300);
  return cudaGetLastError();
}

int dependent_launch(int) {
  product<<<1, 1, 0, stream()>>>();
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {dim3(1), dim3(1), 0, stream(), &early, 1};
  return cudaLaunchKernelEx(&config, normalize);
}

int graph_while(int) {
  static const cudaGraphExec_t graph = while_graph();
  if (!graph) return cudaErrorUnknown;
  cudaGraphLaunch(graph, stream());
  return cudaStreamSynchronize(stream());
}

int full_queue(int) {
  for (int launch = 0; launch < 1200; ++launch) solve<<<1, 1, 0, stream()>>>(100000);
  return cudaGetLastError();
}
}
"""


def in_cuda(function: str, cause: str | None, folder: Path) -> Loop:
    library = ctypes.CDLL(str(folder / "programs.so"))

    def call(name: str, as_it_is: int = 1) -> None:
        if status := getattr(library, name)(as_it_is):
            raise RuntimeError(f"{name} gave the CUDA status {status}")

    without: dict[str, Step] = {cause: partial(call, function, 0)} if cause else {}
    return Loop(partial(call, function), partial(call, "finish"), without)


def python_work() -> None:
    sum(range(80_000))  # One call, which a tracer of Python's calls does not slow.


def tiny_kernels(count: int) -> Step:
    import torch

    x = torch.zeros(256, device="cuda")
    return lambda: [x.add_(1) for _ in range(count)]


def products(count: int) -> Callable[[], Any]:
    import torch

    a, out = torch.ones(2, 4096, 4096, device="cuda", dtype=torch.float16)
    return lambda: [torch.mm(a, a, out=out) for _ in range(count)][-1]


def graphed(kernels: Step, before: Step = lambda: None) -> Loop:
    """`before` stays outside the graph."""
    import torch

    kernels()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels()
    without: dict[str, Step] = {"launches": lambda: (before(), graph.replay())}
    return Loop(lambda: (before(), kernels()), torch.cuda.synchronize, without)


def waiting(_: Path) -> Loop:
    import torch

    multiply = products(8)

    def step(log: bool) -> None:
        python_work()
        loss = multiply()[0, 0]
        if log:
            f"{loss:.3f}"  # PyTorch's own Python code calls .item() for this.

    return Loop(partial(step, True), torch.cuda.synchronize, {"waits": partial(step, False)})


def loading(workers: int, _: Path) -> Loop:
    import torch

    def slowly(_: object) -> int:
        time.sleep(0.004 * max(workers, 1))
        return 0

    loader = torch.utils.data.DataLoader(range(10**6), num_workers=workers, collate_fn=slowly)
    return graphed(tiny_kernels(40), before=partial(next, iter(loader)))


def copying(_: Path) -> Loop:
    import torch

    host = torch.zeros(2**23).pin_memory()
    device = host.cuda()
    return Loop(lambda: device.copy_(host, non_blocking=True), torch.cuda.synchronize)


def collecting(_: Path) -> Loop:
    kernels = tiny_kernels(3)
    gc.freeze()  # A collection of all that PyTorch holds would take too long.
    kept: list[object] = [[] for _ in range(200_000)]
    return graphed(kernels, before=lambda: (gc.collect(), kept))


def jax_while(_: Path) -> Loop:
    import jax

    def body(state: Any) -> Any:
        return state[0] + 1, state[1] * 0.5

    solve = jax.jit(lambda n, x: jax.lax.while_loop(lambda s: s[0] < n, body, (0, x))[1])
    turns, x = jax.numpy.array(50), jax.numpy.ones(1024)
    return Loop(lambda: jax.block_until_ready(solve(turns, x)), lambda: None)


def jax_waiting(_: Path) -> Loop:
    import jax

    multiply, x = jax.jit(lambda a: a @ a), jax.numpy.ones((8192, 8192), "float16")
    results = [x]

    def step(wait: bool) -> None:
        python_work()
        results[0] = multiply(x)
        if wait:
            jax.block_until_ready(results)

    without: dict[str, Step] = {"waits": partial(step, False)}
    return Loop(partial(step, True), partial(jax.block_until_ready, results), without)


def _cuda(name: str, limit: str, words: str, remedy: bool = False, **options: Any) -> Program:
    build = partial(in_cuda, name, limit if remedy else None)
    return Program(name, build, limit, words, in_cuda=True, **({"steps": 30} | options))


PROGRAMS = {
    program.name: program
    for program in (
        Program("launches", lambda _: graphed(tiny_kernels(50)), "launches", "CUDA graph"),
        Program("kernels", lambda _: graphed(products(4)), "kernels", "Shorten the kernel"),
        Program("copies", copying, "copies", "Memcpy HtoD"),
        Program("waits", waiting, "waits", "through torch/_tensor.py", with_stack=True),
        Program(
            "host_work", lambda _: graphed(tiny_kernels(3), python_work), "host_work", "pauses"
        ),
        Program("collection", collecting, "host_work", "garbage collection", with_stack=True),
        Program("loader", partial(loading, 0), "input", "num_workers"),
        Program(
            "loader_workers", partial(loading, 2), "input", "workers do not keep up", warm_up=10
        ),
        _cuda("allocating", "allocations", "pool", remedy=True),
        _cuda("polling", "waits", "cudaStreamQuery", remedy=True),
        Program(
            "unseen_wait",
            partial(in_cuda, "driver_wait", None),
            "host_work",
            "does not record waits through the driver API",
            steps=30,
            in_cuda=True,
        ),
        _cuda("dependent_launch", "kernels", "Shorten the kernel product"),
        # The profiler records only the last turn of its loop.
        _cuda("graph_while", "unknown", "WHILE node", steps=5),
        _cuda("full_queue", "kernels", "A full queue blocked", steps=1, warm_up=0),
        Program("jax_while", jax_while, "launches", "lax.scan", steps=2, tracer="jax"),
        Program("jax_waits", jax_waiting, "waits", "block_until_ready", tracer="jax"),
        _cuda("driver_wait", "waits", "cuStreamSynchronize", remedy=True, tracer="nsys"),
    )
}
