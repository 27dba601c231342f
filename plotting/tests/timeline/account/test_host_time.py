"""Dispatch, the program's own work, allocations and loaders, on synthetic traces."""

import pytest

US, MS = 1000, 1_000_000
WORKERS = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
NO_WORKERS = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


@pytest.mark.parametrize("kernels", [1, 3, 10])
@pytest.mark.parametrize("work_us", [250, 600, 1500, 1900])
def test_short_work_between_launches(program, analyse, gain, form, work_us, kernels):
    host = program(between=9 * US)
    for _ in range(40):
        host.launch(2 * US, kernels).pause(work_us * US)
    result = analyse(host, form)
    assert result["limit"] == "host_work"
    real = (work_us + 15 * kernels) / (work_us + 6)
    assert gain(result, "launches") == pytest.approx(real, rel=0.1)


@pytest.mark.parametrize(
    ("scope", "limit"),
    [
        ("aten::convolution", "launches"),
        ("Optimizer.step#AdamW.step", "launches"),
        ("train.py(3): augment", "host_work"),
    ],
)
def test_time_inside_the_framework_is_dispatch(program, analyse, scope, limit):
    host = program()
    for _ in range(20):
        with host.inside(scope):
            host.pause(900 * US).launch(2 * US)
        host.launch(2 * US, 3)
    assert analyse(host, "json")["limit"] == limit


def test_an_operator_that_launches_nothing_is_the_programs_work(program, analyse):
    host = program()
    for _ in range(20):
        with host.inside("aten::mm"):
            host.pause(900 * US)
        host.launch(2 * US, 3)
    result = analyse(host, "json")
    assert (result["limit"], "in aten::mm" in result["advice"][0]) == ("host_work", True)


def test_a_first_launch_that_loads_its_kernel_is_no_reason_for_a_graph(program, analyse, gain):
    result = analyse(program().launch(100 * US, extra=MS).launch(100 * US, 20))
    assert result["account"]["host_work"] == pytest.approx(MS, rel=0.02)
    assert gain(result, "launches") == 1


@pytest.mark.parametrize(
    ("allocate", "free", "advice"),
    [
        ("cudaMalloc", "cudaFree", "from a pool"),
        ("cuMemAlloc_v2", "cuMemFree_v2", "from a pool"),
        ("cudaHostAlloc", "cudaFreeHost", "keep the memory"),
        ("cuMemCreate", "cuMemUnmap", "keep the memory"),
        ("cudaMallocAsync", "cudaFreeAsync", "cudaMemPoolAttrReleaseThreshold"),
    ],
)
def test_allocations(program, analyse, form, allocate, free, advice):
    host = program().launch(US)
    for _ in range(20):
        host.synchronise(host.now + 100 * US, allocate).launch(50 * US).synchronise()
        host.synchronise(host.now + 200 * US, free)
    result = analyse(host.launch(US), form)
    assert (result["limit"], advice in result["advice"][0]) == ("allocations", True)
    sites = [(row["call"], row["count"], row["ns"]) for row in result["allocation_sites"]]
    assert sites == [(free, 20, 20 * 204 * US), (allocate, 20, 20 * 104 * US)]
    idle = sum(row["idle_ns"] for row in result["allocation_sites"])
    assert idle == result["account"]["allocations"] == pytest.approx(20 * 308 * US, rel=0.01)


def test_the_idle_time_after_a_free_that_waited_is_the_frees(program, analyse, printed):
    host = program()
    for _ in range(10):
        with host.inside("solve.py(9): turn"):
            host.launch(MS).synchronise(api="cudaFree")
        host.pause(MS)
    result = analyse(host.launch(US), "json")
    assert (result["limit"], result["account"]["waits"]) == ("allocations", 0)
    assert "10 in cudaFree in solve.py(9): turn" in result["advice"][0]
    assert "Where the host allocates and frees" in printed(host)


def test_allocations_behind_a_busy_gpu_cost_nothing(program, analyse, gain):
    host = program()
    for _ in range(10):
        host.launch(MS).synchronise(host.now + 300 * US, "cudaMalloc")
    result = analyse(host)
    assert (result["account"]["allocations"], gain(result, "allocations")) == (0, 1)


@pytest.mark.parametrize(
    ("kind", "name", "thread"),
    [
        ("frame", "Python GC", 10),
        ("frame", "Python GC", 11),
        ("frame", "<built-in function collect>", 10),
        ("range", "Python GC", 10),
    ],
)
def test_a_garbage_collection_is_named(program, analyse, kind, name, thread):
    host = program().launch(100 * US, 5)
    getattr(host, kind)(host.now, host.now + 50 * MS, name, tid=thread)
    result = analyse(host.pause(50 * MS).launch(100 * US, 5), "json")
    assert result["limit"] == "host_work"
    assert "garbage collection takes 49." in result["advice"][0]


def loading(host, name, waits_ms):
    for wait in waits_ms:
        with host.inside(name):
            host.pause(round(wait * MS) + 20 * US)
        host.launch(10 * US, 300)
    return host


@pytest.mark.parametrize("name", [WORKERS, "load_batch"])
def test_nothing_gains_behind_workers_that_set_the_pace(program, analyse, form, name):
    result = analyse(loading(program(between=34 * US), name, [0, 12] * 5), form)
    assert result["account"]["launches"] > result["account"]["input"]
    assert (result["limit"], result["limit_certain"]) == ("input", True)
    assert [each["cause"] for each in result["remedies"]] == ["input"]


@pytest.mark.parametrize(
    ("name", "waits_ms", "graph"),
    [
        pytest.param(NO_WORKERS, [6] * 10, 174 / 57, id="a loader in the main process"),
        pytest.param(WORKERS, [0, 60] + [0] * 8, 180 / 87.5, id="one stall"),
        pytest.param(WORKERS, [0.3] * 10, 123 / 30.6, id="workers that keep up"),
    ],
)
def test_a_graph_gains_beside_other_loaders(program, analyse, gain, name, waits_ms, graph):
    result = analyse(loading(program(between=34 * US), name, waits_ms), "json")
    assert result["limit"] == "launches"
    assert gain(result, "launches") == pytest.approx(graph, rel=0.03)
    assert ("loader can keep up" in " ".join(result["evidence"])) == (name == WORKERS)


@pytest.mark.parametrize(("between_us", "doubted"), [(20, False), (150, True)])
def test_even_gaps_may_be_dispatch_or_work(program, analyse, between_us, doubted):
    result = analyse(program(between=between_us * US).launch(2 * US, 100))
    assert ("the program's own work" in " ".join(result["evidence"])) == doubted
    assert ("unless the 1" in result["headline"]) == doubted


@pytest.mark.parametrize("work_us", [70, 150])
@pytest.mark.parametrize(
    ("before", "launch", "limit", "doubted"),
    [
        ((), ("aten::add",), "host_work", False),
        (("aten::mm",), (), "host_work", False),
        (("train.py(3): augment",), (), "host_work", False),
        (("train.py(3): augment", "numpy/core/numeric.py(9): roll"), (), "host_work", False),
        (("torch/nn/modules/module.py(9): _call_impl",), ("aten::add",), "launches", False),
        (("triton/runtime/jit.py(9): run",), (), "launches", False),
        (("TorchDynamo::guards",), ("aten::add",), "launches", True),
        ((), (), "launches", True),
    ],
)
def test_work_before_every_launch(program, analyse, gain, work_us, before, launch, limit, doubted):
    """The loop's own frame holds them all, in a trace that has frames."""
    host = program()
    with host.inside(*["train.py(20): main"] * any(".py" in name for name in before)):
        for _ in range(40):
            with host.inside(*before):
                host.pause(work_us * US)
            with host.inside(*launch):
                host.pause(US).launch(2 * US)
    result = analyse(host, "json")
    assert (result["limit"], "unless" in result["headline"]) == (limit, doubted)
    assert (gain(result, "launches") < 1.2) == (limit == "host_work")


@pytest.mark.parametrize(
    ("outer", "inner", "limit", "doubted"),
    [
        (("train.py(9): main", "my::Function"), ("model.py(3): forward",), "host_work", False),
        (("Optimizer.step#LBFGS.step",), ("train.py(3): closure",), "host_work", False),
        (("aten::linalg_eig",), ("aten::_linalg_eigvals",), "host_work", False),
        (("aten::to", "aten::copy_"), (), "host_work", False),
        (("Optimizer.step#Adam.step",), ("torch/optim/adam.py(3): step",), "launches", False),
        (("train.py(9): main", "aten::convolution"), (), "launches", True),
        (("my::Function",), (), "launches", True),
    ],
)
def test_work_inside_an_operator_that_launches(program, analyse, outer, inner, limit, doubted):
    host = program()
    for _ in range(20):
        with host.inside(*outer):
            host.pause(US)
            with host.inside(*inner):
                host.pause(1500 * US)
            host.launch(2 * US, 3)
    result = analyse(host, "json")
    assert (result["limit"], "unless" in result["headline"]) == (limit, doubted)


def test_a_function_that_launches_by_itself_may_be_in_a_native_library(program, analyse):
    host = program(between=100 * US)
    with host.inside("train.py(20): main"):
        host.launch(2 * US, 40)
    result = analyse(host, "json")
    assert (result["limit"], "unless" in result["headline"]) == ("launches", True)


@pytest.mark.parametrize(
    ("launch", "free_us", "limit", "doubted"),
    [
        ("cudaGraphLaunch", 20_000, "unknown", False),
        ("cudaGraphLaunch", 1500, "unknown", False),
        ("cudaGraphLaunch", 300, "allocations", True),
        ("cudaLaunchKernel", 20_000, "allocations", False),
    ],
)
def test_a_free_may_wait_for_turns_that_were_not_recorded(
    program, analyse, form, launch, free_us, limit, doubted
):
    host = program()
    for _ in range(10):
        host.synchronise(host.now + 100 * US, "cudaMalloc").launch(20 * US, api=launch)
        host.synchronise(host.now + free_us * US, "cudaFree")
    result = analyse(host.launch(US), form)
    assert (result["limit"], "WHILE" in result["headline"]) == (limit, doubted)
