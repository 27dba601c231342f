"""with launchbench.watch()"""

import json

import pytest


@pytest.fixture
def python(watcher):
    def run(source, **options):
        done = watcher.unwatched(watcher.script("import launchbench" + source), **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_only_the_block_counts_and_it_can_be_printed_and_saved(python, watcher, validate):
    printed = python("""
cuda.start(); steps(7)
with launchbench.watch() as watched:
    steps(100)
    assert watched.entries[0]["launches"] == 500
    steps(100)
steps(7)
print(watched)
with launchbench.watch("again") as again:
    steps(10)
launchbench.save([watched, again], "out.json")
launchbench.save(watched, "anonymous.json", anonymize=True)
""")
    assert printed.startswith(watcher.entries()[0]["sentences"][0])
    results = watcher.launchbench.read("out.json")
    validate(results.document)
    found = [(each["program"], each["launches"], each["waits"]) for each in watcher.entries()]
    assert found == [("train.py", 1000, 200), ("again", 50, 10)]
    assert set(results.by_name) == {each["row"] for each in watcher.entries()}
    assert str(watcher.folder) not in json.dumps(watcher.entries("anonymous.json"))


def test_an_exception_passes_and_what_came_before_is_kept(python):
    printed = python("""
try:
    with launchbench.watch() as watched:
        cuda.start(); steps(10); raise KeyboardInterrupt
except KeyboardInterrupt:
    print(watched.entries[0]["launches"])
""")
    assert printed == "50\n"


def test_blocks_nest_and_a_forked_child_leaves_them_quietly(python):
    printed = python("""
cuda.start()
with launchbench.watch() as outer:
    steps(10)
    with launchbench.watch() as inner:
        steps(20)
        child = os.fork()
    if child: steps(30)
if not child: sys.exit(5)
print(os.wait()[1] >> 8, outer.entries[0]["launches"], inner.entries[0]["launches"])
""")
    assert printed == "5 300 100\n"


def test_with_no_work_it_says_so_and_saves_nothing(python, watcher):
    printed = python("""
with launchbench.watch() as watched: pass
print(watched)
try: launchbench.save([watched], "out.json")
except ValueError as error: print(error)
""")
    assert printed.count("No GPU work was seen.") == 2
    assert watcher.files() == []


def test_a_watched_program_may_watch_itself(watcher):
    source = """
        import launchbench
        cuda.start(); steps(10)
        with launchbench.watch() as watched: steps(20)
        steps(30)
        launchbench.save(watched, "inner.json")
    """
    done = watcher.run(watcher.script(source))
    assert done.status == 0, done.stderr
    assert [watcher.entries(each)[0]["launches"] for each in watcher.files()] == [100, 300]
    assert not watcher.launchbench.read("inner.json").own["profiled"]


def test_a_free_threaded_python_is_told_to_use_the_command(watcher):
    done = watcher.unwatched(watcher.script("sys.abiflags = 't'; import launchbench"))
    assert "ImportError: launchbench can't be imported in a free-threaded Python" in done.stderr


def test_a_sleep_is_seen_while_only_a_helper_thread_launches(python):
    printed = python("""
import ctypes, threading
def launch_for_autograd():
    ctypes.CDLL(None).prctl(15, b"pt_autograd_0")  # PR_SET_NAME
    cuda.use()
    for _ in range(40):
        steps(1); time.sleep(0.005)
cuda.start()
with launchbench.watch() as watched:
    worker = threading.Thread(target=launch_for_autograd)
    worker.start(); worker.join()
print(watched.entries[0]["pauses"][0]["asleep"])
""")
    assert printed == "True\n"
