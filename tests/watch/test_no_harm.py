"""The program's input, output, signals and exit status are its own."""

import os
import signal
import subprocess
from pathlib import Path

import pytest


def test_input_output_arguments_and_status(watcher):
    source = """
        cuda.start(); steps(10)
        say(sys.argv[1:], sys.stdin.read())
        print("own error", file=sys.stderr)
        sys.exit(42)
    """
    arguments = ["--", "-o", "[a,b]", "", "--help", "two words"]
    process = watcher.start([*watcher.script(source), *arguments])
    process.stdin.write("typed")
    done = watcher.finish(process)
    assert (done.status, done.stdout) == (42, f"{arguments} typed\n")
    assert done.stderr.startswith("own error\n")


def test_a_child_inherits_what_it_would_have(watcher):
    def set_up():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(0)

    status = ["grep", "-E", "^(Sig(Blk|Ign|Cgt)|Threads|Umask)", "/proc/self/status"]
    for command in status, ["ls", "/proc/self/fd"]:
        plain = watcher.unwatched(command, preexec_fn=set_up)
        done = watcher.run(command, preexec_fn=set_up)
        assert (done.status, done.stdout) == (0, plain.stdout)


def test_the_users_own_variables_are_kept(watcher):
    env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "exitcode=9", "NVTX_INJECTION64_PATH": "t.so"}
    env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    preload, asan, nvtx = watcher.run(["printenv", *env], env=env).stdout.splitlines()
    assert preload.startswith("libm.so.6:")
    assert (asan.endswith(env["ASAN_OPTIONS"]), nvtx) == (True, "t.so")


def test_closing_its_output_ends_the_pipe(watcher):
    process = watcher.start(["sh", "-c", "echo last; exec >&-; read line"])
    assert process.stdout.read() == "last\n"
    assert process.poll() is None


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM])
def test_after_a_crash_the_file_holds_what_came_before(watcher, validate, number):
    source = f"""
        import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        cuda.start(); steps(40); os.kill(os.getpid(), {number:d})
    """
    done = watcher.run(watcher.script(source))
    assert done.status == -number
    validate(done.results.document)
    assert watcher.entries()[0]["launches"] == 200
    assert f"signal {number:d} " in done.results.own["stopped_by"]


# Signals of this kind are queued, so one that came twice can't pass for one.
COUNTED, LAST = signal.SIGRTMIN, signal.SIGRTMIN + 1


@pytest.mark.parametrize("leaves_the_group", [False, True])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(watcher, wait_for, send, leaves_the_group):
    source = f"""
        if {leaves_the_group}: os.setsid()
        both = [{COUNTED:d}, {LAST:d}]
        signal.pthread_sigmask(signal.SIG_BLOCK, both)
        say("ready")
        while signal.sigwait(both) == both[0]: say("got it")
    """
    process = watcher.start(watcher.script(source))
    process.stdout.readline()
    wait_for(lambda: len(list(Path(f"/proc/{process.pid}/task").iterdir())) > 1)
    send(process.pid, COUNTED)
    os.kill(process.pid, LAST)
    done = watcher.finish(process)
    assert (done.status, done.stdout) == (0, "got it\n")


def test_an_interrupt_ends_the_program_and_leaves_the_summary(watcher):
    process = watcher.start(watcher.script("cuda.start(); steps(40); say(); time.sleep(99)"))
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    done = watcher.finish(process)
    assert done.status == -signal.SIGINT
    assert done.stderr.index("KeyboardInterrupt") < done.stderr.index("The full report")
    assert watcher.entries()[0]["launches"] == 200


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def test_a_stop_and_a_continue_reach_both(watcher, wait_for):
    # In a session of its own, the group would be an orphan, which Linux does not stop.
    options = {"start_new_session": False, "preexec_fn": os.setpgrp}
    process = watcher.start(["sh", "-c", "echo $$; read line; exit 3"], **options)
    program = int(process.stdout.readline())
    process.send_signal(signal.SIGTSTP)
    wait_for(lambda: state(program) == state(process.pid) == "T")
    for number in signal.SIGCONT, signal.SIGTSTP, signal.SIGCONT:
        process.send_signal(number)
    assert watcher.finish(process).status == 3


def test_the_program_runs_on_when_the_watcher_is_killed(watcher, wait_for, is_gone):
    source = "cuda.start(); steps(10); say(os.getpid()); sys.stdin.read(); steps(99); say('done')"
    process = watcher.start(watcher.script(source))
    program = int(process.stdout.readline())
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    (witness,) = wait_for(lambda: set(map(int, children.read_text().split())) - {program})
    process.kill()
    wait_for(lambda: is_gone(witness))
    assert watcher.finish(process).stdout == "done\n"


def test_a_stopped_watcher_holds_nothing_up_and_counts_what_it_lost(watcher, folders):
    script = 'kill -STOP $PPID; "$@"; kill -CONT $PPID'
    done = watcher.run(["sh", "-c", script, "sh", folders[1] / "mock_loop", "100"])
    (entry,) = watcher.entries()
    assert 0 < entry["launches"] < 100_000 <= entry["launches"] + entry["lost_calls"]
    assert "lost" in done.stderr


def test_with_standard_error_closed_or_unread_the_file_is_still_written(watcher):
    command = watcher.script("cuda.start(); steps(10)")
    assert watcher.run(command, preexec_fn=lambda: os.close(2)).results.own["complete"]
    watcher.out.unlink()
    reader, writer = os.pipe()
    os.close(reader)
    done = watcher.run(command, stderr=writer, stdout=subprocess.DEVNULL)
    os.close(writer)
    assert (done.status, done.results.own["complete"]) == (0, True)


def test_a_file_that_cant_be_written_is_said_and_the_status_is_kept(watcher):
    done = watcher.run(watcher.script("cuda.start(); steps(10); sys.exit(4)"), "-o", "/dev/full")
    assert done.status == 4
    assert "can't write /dev/full: No space left" in done.stderr
    assert "The full report" not in done.stderr
