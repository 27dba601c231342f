"""A tiny framework on the mock driver. A stream is a handle, and None is the default one."""

import ctypes
import functools
from contextlib import contextmanager
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p

driver = ctypes.CDLL("libcuda.so.1")
driver.mock_cuda_calls.restype = c_uint64

PER_THREAD = c_void_p(2)
NOT_READY = 600
GLOBAL, THREAD_LOCAL, RELAXED = range(3)


class CudaError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA error {status}")
        self.status = status


def check(status):
    if status:
        raise CudaError(status)


def calls(name):
    """How often the driver itself has been called by that name or symbol, by anyone."""
    return driver.mock_cuda_calls(name.encode())


def streams_with_kernels():
    """How many streams anyone has launched a kernel in. Graphs don't count."""
    return driver.mock_cuda_streams_with_kernels()


def handle_from(function, *arguments):
    handle = c_void_p()
    check(function(byref(handle), *arguments))
    return handle


def look_up(name, version=13000, per_thread=False):
    """A function from cuGetProcAddress, as the CUDA runtime gets them."""
    found = c_void_p()
    flags = c_uint64(2 if per_thread else 1)
    check(driver.cuGetProcAddress_v2(name.encode(), byref(found), version, flags, None))
    return ctypes.CFUNCTYPE(ctypes.c_int)(found.value) if found else None


def use(gpu=0):
    """Makes that GPU this thread's. Every thread calls it first."""
    check(driver.cuInit(0))
    check(driver.cuCtxSetCurrent(handle_from(driver.cuDevicePrimaryCtxRetain, gpu)))


def context():
    return handle_from(driver.cuCtxGetCurrent).value


@functools.cache
def kernel(name="kernel"):
    return handle_from(driver.cuLibraryGetKernel, None, name.encode())


@functools.cache
def parameters(ns):
    return ctypes.pointer(ctypes.pointer(c_uint64(int(ns))))


def launch(ns=0, stream=None, name="kernel", grid=1):
    """A kernel that takes that long. The first launch of a name waits for the device."""
    check(driver.cuLaunchKernel(kernel(name), grid, 1, 1, 1, 1, 1, 0, stream, parameters(ns), None))


def synchronize(stream=None):
    """Waits for that stream, or else for the whole context."""
    check(driver.cuCtxSynchronize() if stream is None else driver.cuStreamSynchronize(stream))


def malloc(size=256):
    return handle_from(driver.cuMemAlloc_v2, c_size_t(size))


def free(memory):
    check(driver.cuMemFree_v2(memory))


def pinned(size=256):
    return handle_from(driver.cuMemHostAlloc, c_size_t(size), 0)


def pageable(size=256):
    return ctypes.create_string_buffer(size)


def copy(to, source, size=8, stream=None):
    check(driver.cuMemcpyAsync(to, source, c_size_t(size), stream))


def memset(memory, value=0, size=8, stream=None):
    check(driver.cuMemsetD8Async(memory, value, c_size_t(size), stream))


def item(memory=None, stream=None):
    """Reads a number back as PyTorch does: in one line, a copy and a synchronisation."""
    value = c_uint64()
    arguments = byref(value), memory or zeros, c_size_t(8), stream
    check(driver.cuMemcpyDtoHAsync_v2(*arguments) or driver.cuStreamSynchronize(stream))
    return value.value


def new_stream(blocking=False):
    return handle_from(driver.cuStreamCreate, 0 if blocking else 1)


def is_done(status):
    check(status != NOT_READY and status)
    return status == 0


def query(stream=None):
    return is_done(driver.cuStreamQuery(stream))


class Event:
    def __init__(self, timed=False):
        self.handle = handle_from(driver.cuEventCreate, 0 if timed else 2)

    def record(self, stream=None):
        check(driver.cuEventRecord(self.handle, stream))
        return self

    def query(self):
        return is_done(driver.cuEventQuery(self.handle))

    def synchronize(self):
        check(driver.cuEventSynchronize(self.handle))

    def hold_up(self, stream=None):
        """Makes later work in that stream follow the event."""
        check(driver.cuStreamWaitEvent(stream, self.handle, 0))

    def ns_since(self, earlier):
        ms = c_float()
        check(driver.cuEventElapsedTime(byref(ms), earlier.handle, self.handle))
        return ms.value * 1e6


class Graph:
    handle = None

    def launch(self, stream=None):
        check(driver.cuGraphLaunch(self.handle, stream))


@contextmanager
def capture(stream, mode=GLOBAL):
    """Gives a Graph, which can be launched after the block."""
    graph, nodes = Graph(), c_void_p()
    check(driver.cuStreamBeginCapture_v2(stream, mode))
    try:
        yield graph
    finally:
        status = driver.cuStreamEndCapture(stream, byref(nodes))
    check(status)
    graph.handle = handle_from(driver.cuGraphInstantiateWithFlags, nodes, c_uint64(0))


def start(gpu=0):
    """Once in each process. It allocates once, and makes one memset."""
    global zeros
    use(gpu)
    zeros = malloc()
    memset(zeros)
