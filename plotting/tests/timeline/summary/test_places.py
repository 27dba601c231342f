"""Where waits, launches and idle time lie, on synthetic traces."""

import pytest

US, MS = 1000, 1_000_000


def launches(result, kind):
    return {row["name"]: row["launches"] for row in result["places"][kind]}


def test_each_wait_has_its_operator_and_frame(program, analyse):
    host = program(between=40 * US)
    library = ("torch/nn/functional.py(9): f", "/usr/lib/python3/site-packages/x.py(1): g")
    sites = {
        ("aten::to", "aten::_to_copy", "aten::copy_"): 300,
        ("aten::index", "aten::nonzero"): 200,
        ("aten::is_nonzero", "aten::item", "aten::_local_scalar_dense"): 150,
        ("aten::copy_",): 100,
    }
    with host.inside("run.py(1): main"):
        for line, (operators, kernel_us) in enumerate(sites.items()):
            for _ in range(3):
                host.launch(kernel_us * US)
                with host.inside(f"run.py({line}): part", *library, *operators):
                    host.synchronise(api="cudaStreamSynchronize")
    result = analyse(host.launch(US), "json")
    rows = result["wait_sites"]
    assert [(row["operator"], row["frame"], row["count"]) for row in rows] == [
        (name, f"run.py({line}): part", 3)
        for line, name in enumerate(("aten::to", "aten::nonzero", "aten::item", "aten::copy_"))
    ]
    assert sum(row["ns"] for row in rows) == result["sync_ns"]
    assert sum(row["idle_ns"] for row in rows) == result["account"]["waits"]
    advice = " ".join(result["advice"])
    assert "3 under aten::nonzero in run.py(1): part" in advice
    assert "with_stack" not in advice


def test_a_wait_inside_a_library_has_the_librarys_line_too(program, analyse, printed):
    host, user = program(between=100 * US), "train.py(40): step"
    inner = {"torch/amp/grad_scaler.py(360): _maybe_opt_step": 500, "peft/utils.py(7): check": 300}
    for _ in range(5):
        for frame, kernel_us in inner.items():
            with host.inside(
                user, "torch/nn/modules/module.py(1): _call_impl", frame, "aten::item"
            ):
                host.launch(kernel_us * US).synchronise()
        with host.inside(user, "aten::item"):
            host.launch(200 * US).synchronise()
    rows = analyse(host, "json")["wait_sites"]
    assert [(row["frame"], row["origin"], row["count"]) for row in rows] == [
        (user, origin, 5) for origin in (*inner, None)
    ]
    assert f"in {user}\n  through peft/utils.py(7): check\n" in printed(host)


def test_instances_of_a_module_class_make_one_row(program, analyse):
    host = program(between=50 * US)
    for name in ("Block_0", "Block_1", "Block_12", "Conv2d_0", "Stage_1_0", "Stage_2_0"):
        with host.inside(f"nn.Module: {name}"):
            host.launch(US, 2)
    rows = launches(analyse(host, "json"), "modules")
    assert rows.items() >= {"Block": 6, "Conv2d": 2, "Stage_1": 2, "Stage_2": 2}.items()


def test_a_wait_in_a_trace_without_operators(small, analyse):
    (row,) = analyse(small)["wait_sites"]
    assert (row["call"], row["operator"], row["frame"]) == ("cudaDeviceSynchronize", None, None)


def test_launches_and_idle_time_count_once(program, analyse):
    host = program(between=94 * US).launch(US)
    with host.inside("outer", "nn.Module: Net_0"):
        with host.inside("aten::linear", "aten::addmm"):
            host.launch(US, 10)
        with host.inside("inner", "nn.Module: ReLU_0", "aten::relu"):
            host.launch(US, 30)
    result = analyse(host.launch(US), "json")
    assert launches(result, "operators") == {"aten::relu": 30, "aten::linear": 10, None: 2}
    assert launches(result, "modules") == {"ReLU": 30, "Net": 10, None: 2}
    assert launches(result, "ranges") == {"inner": 30, "outer": 10, None: 2}
    for rows in result["places"].values():
        assert sum(row["idle_ns"] for row in rows) == result["device_idle_ns"]
        assert rows[0]["idle_ns"] == pytest.approx(30 * 99 * US, rel=0.05)
    assert "aten::relu (30), aten::linear (10); and from ReLU (30)" in result["advice"][0]


def test_operators_that_pytorch_emits_as_nvtx_ranges(program, analyse):
    host = program(between=50 * US)
    for number in range(4):
        start = host.now
        host.launch(US).range(start, host.now, f"aten::add, seq = 0, op_id = {number}")
    result = analyse(host)
    assert (launches(result, "operators"), launches(result, "ranges")) == ({"aten::add": 4}, {})
    assert [(row["name"], row["instances"]) for row in result["by_range"]] == [("aten::add", 4)]


@pytest.fixture
def training(program):
    """The calls in `backward` are made by thread 11."""
    host = program(between=50 * US)
    for step in range(3):
        with host.inside(f"ProfilerStep#{step}"):
            with host.inside("forward"):
                host.launch(US, 5)
            with host.inside("backward"):
                start = host.now
                host.launch(US, 10)
                host.calls[-10:] = [(*call[:-1], 11) for call in host.calls[-10:]]
                host.operator(start, host.now, "autograd::engine::evaluate_function: Mm", tid=11)
    return host


def test_backward_counts_under_the_range_that_called_it(training, analyse):
    result = analyse(training, "json")
    rows = {row["name"]: (row["instances"], row["kernels"]) for row in result["by_range"]}
    assert rows == {"ProfilerStep": (3, 45), "forward": (3, 15), "backward": (3, 30)}
    assert launches(result, "ranges").items() >= {"forward": 15, "backward": 30}.items()


def test_an_export_knows_the_backward_thread_by_its_name(training, write, alter, analyse):
    script = """INSERT INTO StringIds VALUES ('pt_autograd_0', 99);
        CREATE TABLE ThreadNames AS SELECT max(globalTid) AS globalTid, 99 AS nameId
        FROM CUPTI_ACTIVITY_KIND_RUNTIME"""
    assert launches(analyse(training), "ranges")[None] == 30
    assert launches(analyse(alter(write(training), script)), "ranges")["backward"] == 30


def test_a_thread_whose_calls_have_another_id(program, analyse):
    host = program()
    for _ in range(5):
        with host.inside("load_batch"):
            host.pause(20 * MS)
        with host.inside("train.py(3): step", "aten::item"):
            host.pause(US).launch(MS).synchronise()
    host.operator(0, 5 * MS, "aten::pin_memory", tid=12)
    expected = analyse(host, "json")
    host.calls = [(*call[:-1], -1_544_540_160) for call in host.calls]
    result = analyse(host, "json")
    assert (result["limit"], result["wait_sites"][0]["frame"]) == ("input", "train.py(3): step")
    assert result["places"] == expected["places"]


@pytest.mark.parametrize("requested", [False, True])
def test_stacks_are_not_advised_where_they_were_asked_for(program, analyse, requested):
    host = program(between=500 * US)
    for _ in range(5):
        with host.inside("aten::item"):
            host.launch(MS).synchronise()
    host.members = {"with_stack": 1} if requested else {}
    assert ("with_stack=True" in analyse(host, "json")["advice"][0]) != requested
