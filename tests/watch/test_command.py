"""What `launchbench watch` sees, writes and says."""

import json
import os
import shutil
import socket
import sys

import pytest


def test_a_loop_gets_a_summary_and_a_valid_file(watcher, validate):
    done = watcher.run(watcher.script("cuda.start(); steps(200); say('mine')"))
    assert (done.status, done.stdout) == (0, "mine\n")
    validate(done.results.document)
    (entry,) = watcher.entries()
    assert (entry["program"], entry["launches"], entry["lost_calls"]) == ("train.py", 1000, 0)
    assert (entry["wait_sites"][0]["line"], entry["wait_sites"][0]["function"]) == (7, "steps")
    assert done.results[entry["row"]]["own"]
    assert done.results.own["complete"]
    assert not done.results.own["profiled"]
    assert done.results.own["gpu"]["name"] == entry["gpu_name"]
    assert entry["sentences"][0] in done.stderr
    assert done.stderr.endswith(f"launchplot report {watcher.out}\n")
    assert watcher.files() == ["out.json"]


def test_a_program_that_links_to_the_driver(watcher, folders):
    done = watcher.run([folders[1] / "mock_loop", "5"])
    (entry,) = watcher.entries()
    assert (entry["program"], entry["launches"]) == ("mock_loop", int(done.stdout.split()[0]))
    assert "step" in {each["function"].split("::")[-1] for each in entry["frames"]}


def test_an_idle_worker_does_not_hide_what_another_launching_thread_does(watcher):
    source = """
        import queue, threading
        tasks, results = queue.Queue(), queue.Queue()
        def serve():
            cuda.use()
            while True: results.put(steps(tasks.get()))
        def think():
            until = time.thread_time() + 0.005
            while time.thread_time() < until: pass
        cuda.start()
        threading.Thread(target=serve, daemon=True).start()
        for _ in range(60):
            steps(1); tasks.put(1); results.get(); think()
    """
    watcher.run(watcher.script(source))
    (entry,) = watcher.entries()
    assert (entry["limit"], entry["pauses"][0]["function"]) == ("host_work", "think")


def test_the_watcher_itself_does_not_load_the_driver(watcher):
    source = """
        cuda.start(); steps(9)
        while not os.path.exists("out.json"): time.sleep(0.01)
        print(open(f"/proc/{os.getppid()}/maps").read())
    """
    maps = watcher.run(watcher.script(source), "--every", "0.05").stdout
    assert "launchbench" in maps
    assert "libcuda.so" not in maps


def test_children_are_followed_through_shells_forks_and_spawns(watcher, validate):
    command = watcher.script("""
        import multiprocessing
        def work(count):
            cuda.start(); steps(count)
        if __name__ == "__main__":
            for method, count in ("fork", 10), ("spawn", 20):
                child = multiprocessing.get_context(method).Process(target=work, args=[count])
                child.start(); child.join()
            work(30)
            if os.fork() == 0:
                os._exit(0)
            os.wait()
    """)
    done = watcher.run(["sh", "-c", '"$@"; true', "sh", *command])
    validate(done.results.document)
    assert [each["launches"] for each in watcher.entries()] == [50, 100, 150]
    assert done.stderr.count(" (process ") == 3
    assert len({each["pid"] for each in watcher.entries()}) == len(done.results.by_name) == 3


def test_a_child_that_outlives_the_command_is_not_waited_for(watcher):
    command = watcher.script("""
        ready, told = os.pipe()
        if os.fork() == 0:
            cuda.start(); steps(10); os.write(told, b"x")
            sys.stdin.read(); steps(10); say("went on")
        else:
            os.read(ready, 1)
    """)
    process = watcher.start(command)
    assert process.wait(timeout=60) == 0
    assert watcher.entries()[0]["launches"] == 50
    assert watcher.finish(process).stdout == "went on\n"


RANKS = 'for rank in 0 1; do RANK=$rank "$@" & done; wait'


def test_ranks_share_a_file_unless_its_name_tells_them_apart(watcher):
    command = watcher.script("cuda.start(int(os.environ['RANK'])); steps(10)")
    command = ["sh", "-c", RANKS, "sh", *command]
    watcher.run(command, env={"MOCK_CUDA_GPUS": "2"})
    assert sorted((each["rank"], each["gpu"]) for each in watcher.entries()) == [(0, 0), (1, 1)]
    done = watcher.run(command, "-o", "it's {rank}-{gpu}.json", env={"MOCK_CUDA_GPUS": "2"})
    assert watcher.files() == ["it's 0-0.json", "it's 1-1.json", "out.json"]
    assert watcher.launchbench.read("it's 1-1.json").own["gpu"]["index"] == 1
    assert done.stderr.endswith(r"report 'it'\''s 0-0.json' 'it'\''s 1-1.json'" + "\n")


def test_a_rank_with_its_own_watcher_has_its_own_file(watcher, validate):
    command = watcher.script("cuda.start(); steps(10)")
    env = watcher.env | {"SLURM_LOCALID": "1", "SLURM_PROCID": "3", "SLURM_STEP_NUM_TASKS": "4"}
    refused = watcher.run(command, env=env)
    assert (refused.status, "put {rank} in -o" in refused.stderr) == (2, True)
    watcher.launchbench.run("watch", *command, env=env)
    results = watcher.launchbench.read("launchbench-watch-3.json")
    validate(results.document)
    assert results.own["rank"]["rank"] == results.document["watched"][0]["rank"] == 3


def test_every_prints_a_line_and_renews_the_file(watcher, validate, wait_for):
    source = "cuda.start(); steps(20); input(); steps(20)"
    process = watcher.start(watcher.script(source), "--every", "0.05")
    assert "GPU busy" in process.stderr.readline()
    wait_for(lambda: watcher.entries()[0]["launches"] == 100)
    so_far = watcher.launchbench.read(watcher.out)
    validate(so_far.document)
    assert not so_far.own["complete"]
    process.stdin.write("\n")
    assert watcher.finish(process).results.own["complete"]
    assert watcher.entries()[0]["launches"] == 200


def test_after_for_the_program_runs_on_unwatched(watcher):
    process = watcher.start(["sh", "-c", "read line; echo $line; exit 5"], "--for", "0.01")
    assert "in the time that --skip and --for allow" in process.stderr.readline()
    process.stdin.write("still here\n")
    done = watcher.finish(process)
    assert (done.status, done.stdout) == (5, "still here\n")


def test_skipped_work_does_not_count(watcher):
    done = watcher.run(watcher.script("cuda.start(); steps(10)"), "--skip", "1000")
    assert "no GPU work was seen in the time" in done.stderr
    assert watcher.files() == []


def test_anonymize(watcher, validate):
    command = [*watcher.script("cuda.start(); steps(50)"), "--token=secret"]
    done = watcher.run(command, "--anonymize")
    validate(done.results.document)
    text = watcher.out.read_text()
    for private in (str(watcher.folder), sys.prefix, json.dumps(socket.gethostname()), "secret"):
        assert private not in text
    assert "uuid" not in done.results.own["gpu"]


def test_no_gpu_work_is_said_and_an_earlier_file_is_kept(watcher):
    watcher.out.write_text(
        text := '{"context": {"launchbench": 0}, "benchmarks": 0, "measurements": []}'
    )
    done = watcher.run(["sh", "-c", "exit 7"])
    assert done.status == 7
    assert "no GPU work was seen, so no file was written" in done.stderr
    assert done.stderr.endswith("was written\n")  # Its own failure explains enough.
    assert "environment cleared" in watcher.run(["true"]).stderr
    assert (watcher.files(), watcher.out.read_text()) == (["out.json"], text)


def test_no_driver_is_said(watcher):
    watcher.hide("libcuda.so.1")
    done = watcher.run(["sh", "-c", "exit 7"])
    assert (done.status, "There is no driver" in done.stderr) == (7, True)


def test_a_static_program_is_said_to_be_one(watcher, folders):
    done = watcher.run([folders[1] / "static_program"])
    assert (done.status, "can't be watched: it is statically linked" in done.stderr) == (9, True)


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_a_setuid_program_is_said_to_be_one(watcher):
    path = shutil.copy(shutil.which("true"), watcher.folder)
    os.chown(path, 65534, -1)
    (watcher.folder / "true").chmod(0o4755)
    done = watcher.run([path])
    assert (done.status, "can't be watched: it is setuid" in done.stderr) == (0, True)


def test_a_cleared_environment_is_said_to_be_one(watcher):
    kept = [f"{name}={value}" for name, value in watcher.env.items()]
    command = watcher.script("cuda.start(); steps(10); sys.stdin.read()")
    process = watcher.start(["sh", "-c", 'env -i "$@"; true', "sh", *kept, *command])
    assert "can't be watched: its environment was cleared" in process.stderr.readline()
    assert watcher.finish(process).status == 0


def test_a_limit_on_files_is_named_and_does_no_harm(watcher):
    command = watcher.script("cuda.start(); steps(10); say('done')")
    done = watcher.run(["sh", "-c", 'ulimit -f 1000; exec "$@"', "sh", *command])
    assert (done.status, done.stdout) == (0, "done\n")
    assert "can't be watched: it could not share memory" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "watch needs a command"),
        (["--"], 2, "watch needs a command"),
        (["-o", "--", "true"], 2, "-o needs a value"),
        (["--fro", "1", "true"], 2, "--fro"),
        *((["--for", each, "true"], 2, "number of seconds") for each in ("0", "nan", "5s", "")),
        (["--skip=-1", "true"], 2, "number of seconds"),
        (["-o", "{node}.json", "true"], 2, "unknown placeholder"),
        (["-o", "/dev/null/a.json", "true"], 2, "can't write"),
        (["-o", "/dev/null/{gpu}.json", "true"], 2, "can't write"),
        (["--", "absent-program"], 127, "can't run absent-program: No such file"),
        (["--", "/dev/null"], 126, "can't run /dev/null: Permission denied"),
    ],
)
def test_mistakes_are_named(watcher, arguments, status, words):
    done = watcher.launchbench.run("watch", *arguments)
    assert (done.status, done.stdout, watcher.files()) == (status, "", [])
    assert words in done.stderr
    assert done.stderr.count("\n") == 1


def test_it_works_from_a_folder_with_a_space(watcher):
    folder = watcher.folder / "my tools"
    folder.mkdir()
    for name in ("launchbench", "launchbench-recorder.so"):
        shutil.copy(watcher.launchbench.path.with_name(name), folder)
    watcher.launchbench.path = folder / "launchbench"
    watcher.run(watcher.script("cuda.start(); steps(10)"))
    assert watcher.entries()[0]["launches"] == 50
    (folder / "launchbench-recorder.so").unlink()
    done = watcher.run(["echo", "ran"])
    assert (done.status, done.stdout, "watching needs" in done.stderr) == (1, "", True)


def test_a_watcher_inside_a_watcher(watcher):
    command = watcher.script("cuda.start(); steps(10)")
    watcher.run([watcher.launchbench.path, "watch", "-o", "inner.json", "--", *command])
    assert (watcher.files(), watcher.entries("inner.json")[0]["launches"]) == (["inner.json"], 50)


def test_the_catalogue_leaves_the_recorder(watcher):
    done = watcher.run([watcher.launchbench.path, "--benchmark_list_tests"])
    assert (done.status, "depth/kernel" in done.stdout) == (0, True)
    assert done.stderr.count("own measurements are not watched") == 1
