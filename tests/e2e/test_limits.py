"""--timeout, --memory, --processes and the default caps, alone and in a named sandbox."""

import contextlib
import json
import os
import shlex
import sys

import pytest

from harness import SANDBOX, wait_for
from trials import UNJUDGED, marker, never_starts, sleepers, works

HOLD = f"{sys.executable} -Sc 'import time; x = bytes([1]) * ({{}} << 20); time.sleep({{}})'".format


@pytest.fixture(params=["alone", "named"])
def mode(request, box):
    yield [] if request.param == "alone" else ["--name", box.top.name]
    if request.param == "named":
        box.cli("stop", box.top.name)


def ended_by(box, limit, script, *flags):
    """Expects that the run, and its exit event, name the limit."""
    result = box.inside(script, *UNJUDGED, *flags, status=124 if limit == "timeout" else 137,
                        timeout=30)
    assert [line for line in result.stderr.splitlines()
            if line.startswith("linux-sandbox: ended") and limit in line], result.stderr
    events = json.loads(box.cli("events", "--output", "json", status=0).stdout)
    assert limit in [event["details"].get("result", {}).get("limit") for event in events]
    return result


def test_a_timeout_ends_the_whole_tree_with_term(box, mode):
    mark = marker()
    script = f"(setsid sleep {mark} &); trap 'echo tidied; exit' TERM; sleep {mark} & wait"
    assert ended_by(box, "timeout", script, "--timeout", "500ms", *mode).stdout == "tidied\n"
    assert sleepers(mark) == []
    assert box.inside("exit 3", "--timeout", "1m", *mode, status=3).stderr == ""


def test_a_timeout_kills_what_ignores_term(user):
    mark = marker()
    ended_by(user, "timeout", f"trap '' TERM; sleep {mark}", "--timeout", "300ms")
    assert sleepers(mark) == []


def test_a_timeout_ends_a_stopped_command(box, mode):
    ended_by(box, "timeout", "kill -STOP $$", "--timeout", "100ms", *mode)


@pytest.mark.parametrize("script", [
    HOLD(120, 600),
    f"for i in 1 2 3 4; do {HOLD(30, 600)} & done; wait",
    f"(setsid {HOLD(120, 600)} &); sleep 600",
    "head -c 120M /dev/zero >/dev/shm/file; sleep 600",
    "head -c 120M /dev/zero >~/.cache/file; sleep 600",
    f"{sys.executable} -Sc 'import os, time; "
    "os.posix_fallocate(os.memfd_create(\"m\"), 0, 120 << 20); time.sleep(600)'",
], ids=["one", "together", "orphan", "shm", "cache", "memfd"])
def test_memory_is_limited_for_the_whole_tree(box, mode, script):
    ended_by(box, "memory", script, "--memory", "80M", *mode)


def test_memory_below_the_limit_is_free_to_use(box, mode):
    shared = "import os, time; x = bytes([1]) * (40 << 20); os.fork(); os.fork(); time.sleep(0.1)"
    works(box, f"{sys.executable} -Sc '{shared}'; head -c 100M /dev/zero >file",
          "--memory", "80M", *mode)


@pytest.mark.parametrize("start", [
    "subprocess.run(['true'])",
    "os.waitpid(os.fork() or os.execv('/bin/true', ['true']), 0)",
], ids=["vfork", "fork"])
def test_a_child_that_has_yet_to_execute_costs_no_memory(box, mode, start):
    script = f"import os, subprocess; x = bytes([1]) * (50 << 20)\nfor _ in range(500): {start}"
    works(box, shlex.join([sys.executable, "-Sc", script]), "--memory", "80M", *mode)


@pytest.mark.parametrize("orphan", [False, True])
@pytest.mark.parametrize("megabytes", [120, 20])
def test_memory_counts_after_the_first_thread_has_ended(box, megabytes, orphan):
    script = shlex.join([sys.executable, "-Sc", f"""import _thread, ctypes, os, time
def hold():
    while " Z " not in open("/proc/self/stat").read(): time.sleep(0.01)
    x = bytes([1]) * ({megabytes} << 20); time.sleep({600 if megabytes > 80 else 0.1}); os._exit(0)
_thread.start_new_thread(hold, ()); ctypes.CDLL(None).pthread_exit(None)"""])
    flags = ["--memory", "80M"]
    if orphan:  # In a named sandbox, it is then found only by its namespaces.
        script, flags = f"({script} &) | cat", [*flags, "--name", box.top.name, "--idle", "1ms"]
    if megabytes > 80:
        ended_by(box, "memory", script, *flags)
    else:
        works(box, script, *flags)


@pytest.mark.parametrize("megabytes, status", [(120, 137), (20, 0)])
def test_a_memfd_counts_though_the_host_has_freed_as_much(box, megabytes, status):
    """The quick check goes by the growth of the host's shared memory, and here there is none."""
    script = f"""import os, sys
fd = os.memfd_create("m")
for size in range({megabytes}):
    os.posix_fallocate(fd, size << 20, 1 << 20); print(flush=True); input()
sys.stdin.read()"""
    with open(os.memfd_create("ballast"), "wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, megabytes << 20)
        run = box.start(SANDBOX, *UNJUDGED, "--memory", "80M", "--", sys.executable, "-Sc", script,
                        stdin=-1)
        with contextlib.suppress(BrokenPipeError):
            for left in reversed(range(megabytes)):
                run.stdout.readline()
                ballast.truncate(left << 20)
                os.write(run.stdin.fileno(), b"\n")
        if not status:
            run.stdin.close()
        assert run.wait(30) == status


def test_a_mapped_file_in_memory_counts_once(box):
    mapped = 'import mmap, time; f = open("/dev/shm/f", "r+b"); m = mmap.mmap(f.fileno(), 0); ' \
             'm.find(b"x"); time.sleep(0.1)'
    works(box, f"head -c 50M /dev/zero >/dev/shm/f; {sys.executable} -Sc '{mapped}'",
          "--memory", "80M")


def test_a_named_sandboxs_limit_is_for_all_its_commands_together(box):
    flags = ["--name", box.top.name, "--processes", "20"]
    mark = marker()
    twelve = f"for i in $(seq 12); do sleep {mark} & done; wait"
    first = box.start(SANDBOX, *UNJUDGED, *flags, "--", "bash", "-c", twelve)
    wait_for(lambda: len(sleepers(mark)) == 12)
    ended_by(box, "processes", twelve, *flags)
    assert first.wait(20) == 137 and "--processes" in first.stderr.read()
    works(box, "true", *flags)
    box.cli("stop", box.top.name, status=0)


@pytest.mark.parametrize("command", ["node -p 1", "java -version"])
def test_runtimes_that_reserve_address_space_start(box, command):
    if not box.has(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    works(box, command, "--memory", "200M")


def test_processes_are_limited(box, mode):
    mark = marker()
    script = "for i in $(seq {}); do sleep {} & done; wait".format
    ended_by(box, "processes", script(50, mark), "--processes", "20", *mode)
    assert sleepers(mark) == []
    works(box, script(19, 0.1), "--processes", "20", *mode)


def test_threads_count_as_processes(box, mode):
    script = "import _thread, time\ntry: [_thread.start_new_thread(time.sleep, (600,)) " \
             "for _ in range(30)]\nfinally: time.sleep(600)"
    ended_by(box, "processes", f"{sys.executable} -Sc '{script}'", "--processes", "20", *mode)


def test_a_limit_counts_nothing_but_the_commands_own(box, mode):
    works(box, "exec sleep 0.05", "--processes", "1", *mode)


def test_there_are_default_caps(box):
    memory = int(box.host("grep MemTotal /proc/meminfo").stdout.split()[1])
    sizes = works(box, "df --output=size /dev/shm ~/.cache; ulimit -Hu").split()[1:]
    assert all(0 < int(size) <= memory / 4 + 4 for size in sizes[:2])
    assert 1000 < int(sizes[2]) < 20000


@pytest.mark.parametrize("flag, value", [
    ("--timeout", "0"), ("--timeout", "-1"), ("--timeout", "soon"), ("--timeout", ""),
    ("--timeout", "9" * 30), ("--memory", "0"), ("--memory", "2X"), ("--memory", "9" * 18 + "G"),
    ("--processes", "0"), ("--processes", "1.5"), ("--processes", "9" * 30), ("--idle", "0")])
def test_a_bad_amount_is_refused(user, flag, value):
    assert flag in never_starts(user, flag, value)
