"""With a second core a sandbox starts from a guess at its plan. That must never show."""

import fcntl
import hashlib
import os
import resource
import signal

import pytest

from harness import SANDBOX, wait_for
from hosts import Host
from terminals import CTRL_C, CTRL_Z, Terminal
from trials import (marker, never_starts, processes_with, refused, repository, scratch_below,
                    sleepers, works)

CORES = sorted(os.sched_getaffinity(0))
SECRET = "made-up-secret"
two_cores = pytest.mark.skipif(len(CORES) < 2, reason="an early start needs a second core")


def on_cores(count):
    return dict(preexec_fn=lambda: os.sched_setaffinity(0, CORES[:count]))


@pytest.fixture
def shm(box):
    yield from scratch_below(box, "/dev/shm")


def test_a_plan_with_more_descriptors_and_bytes_than_one_message_takes(box, shm):
    roots = [box.mkdir(shm / f"{n}/.git").parent for n in range(150)]  # Each lacks its hooks.
    env = {f"LARGE_{n}": f"{n} " * 50_000 for n in range(10)}
    output = works(box, f"ls {shm}/*/.git/hooks/.gitignore; env | grep ^LARGE_",
                   *(f"--write={root}" for root in roots), env=env).splitlines()
    assert len(output) == 160 and dict(line.split("=") for line in output[150:]) == env
    assert not list(shm.glob("*/.git/hooks"))


def test_a_plan_that_cannot_be_handed_over_keeps_its_tier(user):
    repository(user)
    user.mkdir(user.home / ".claude")
    # The kernel sends no descriptor for a user with more in flight than the sender may open.
    holder = user.start("/usr/bin/python3", "-Sc", """if True:
        import socket
        ends = socket.socketpair()
        socket.send_fds(ends[0], [b"x"], [0] * 100)
        input("\\n")""", stdin=-1)
    holder.stdout.readline()
    limited = dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert works(user, "echo $LINUX_SANDBOX", **limited) == "linux-namespaces\n"


def test_a_shortage_is_no_reason_for_the_weaker_tier(user):
    def run(error):
        return user.run("strace", "-o", os.devnull, "-e", f"inject=clone:error={error}:when=1",
                        SANDBOX, "--", "printenv", "LINUX_SANDBOX", **on_cores(1))

    result = run("EAGAIN")
    assert result.returncode == 125 and "temporarily unavailable" in result.stderr
    assert "namespaces are refused" in run("EPERM").stderr


def test_a_workspace_or_grant_in_dev_shm(box, shm):
    work = repository(box, shm / "project")
    box.write(shm / "neighbour", "text")
    assert works(box, "touch new ~/.cache/new /dev/shm/own; ls ..", cwd=work) == "project\n"
    refused(box, "touch .git/hooks/new", cwd=work)
    assert works(box, f"cat {shm}/neighbour", "--read", shm / "neighbour") == "text"
    works(box, f"touch {shm}/granted ~/.cache/new", "--write", "/dev/shm")
    assert (work / "new").exists() and (shm / "granted").exists()
    assert not os.path.exists("/dev/shm/own")


def test_credentials_in_dev_shm_are_hidden(box, shm):
    key = box.write(shm / ".ssh/id_test", SECRET)
    read = f"cat {key} 2>/dev/null || true"
    assert works(box, read, "--read", "/dev/shm") == SECRET
    assert works(box, f"touch ~/.cache/new; {read}", "--read", "/dev/shm", env={"HOME": shm}) == ""
    assert SECRET not in Host(box, "docker").inside(read, env={"HOME": shm}).stdout


def test_the_hosts_whole_dev_can_be_granted_but_shared_memory_stays_private(box, shm):
    script = f"echo >/dev/null; touch ~/.cache/new /dev/shm/own; test ! -e {shm}; ls /dev"
    assert works(box, script, "--device", "/dev") == box.host("ls /dev").stdout
    assert not os.path.exists("/dev/shm/own")


@two_cores
@pytest.mark.parametrize("flags", [[], ["--device", "/dev"], ["--read", "/dev/shm"]])
def test_one_core_gives_the_same_view_as_two(box, flags):
    repository(box)
    for name in (".ssh/id_test", ".claude/.credentials.json", ".npm/index", ".cache/index"):
        box.write(box.home / name)
    # The last mount at each point, with its flags and type; and all else that makes a process.
    script = """findmnt -rno TARGET,VFS-OPTIONS,FSTYPE -N $$ | sort -u | grep -v ^/dev/shm/
                ls -A /dev ~/.cache /proc/self/fd /proc/sys/net/ipv4/conf; ip -br link; umask
                grep -E '^(Cap|Seccomp|Sig[BI]|NoNew)' /proc/self/status; env | sort"""
    assert works(box, script, *flags, **on_cores(1)) == works(box, script, *flags, **on_cores(2))


@two_cores
@pytest.mark.parametrize("own, repositorys, flags, network", [
    ('[sandbox.network]\nmode = "full"', "", [], "the host's"),
    ("", '[sandbox.network]\nmode = "denied"', ["--network", "full"], "its own"),
    ("", "", ["--allow-host", "example.test"], "its own"),
    ('[sandbox.network]\nmode = "allowlist"\nservices = [{host = "example.test", ports = [80]}]',
     "", [], "its own"),
    ("processes = 50", "", [], "its own"),
    ("", 'memory = "1G"', [], "its own"),
])
def test_the_configuration_outweighs_the_guess(box, own, repositorys, flags, network):
    box.write(box.home / ".config/linux-sandbox/config.toml", own)
    box.write(".libra/sandbox.toml", repositorys)
    hosts = os.readlink("/proc/self/ns/net")
    script = f"""[ $(readlink /proc/self/ns/net) = '{hosts}' ] && echo "the host's" || echo its own
                 ip -br link | cut -c1-30 | sed 's/@[^ ]* */ /'; grep processes /proc/self/limits
                 getent hosts example.test || true"""
    seen = works(box, script, *flags, **on_cores(2))
    assert seen.startswith(network) and seen == works(box, script, *flags, **on_cores(1))


@pytest.mark.parametrize("config", ["", "processes = 50"])
def test_a_second_start_keeps_the_callers_signal_settings(user, config):
    user.write(user.home / ".config/linux-sandbox/config.toml", config)
    show = ["grep", "^SigIgn", "/proc/self/status"]
    ignoring = dict(preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN), status=0)
    assert user.cli("--", *show, **ignoring).stdout == user.run(*show, **ignoring).stdout


def tmp_holder(user):
    """The directory that each run locks at the end of its planning."""
    digest = hashlib.sha256(bytes(user.work)).hexdigest()[:24]
    return f"/tmp/linux-sandbox-{user.uid}/tmp-{digest}"


@pytest.fixture
def delayed(user):
    """A shell whose job has started early, and cannot finish its plan until a lock is released."""
    mark = marker()
    works(user, "true")
    lock = os.open(tmp_holder(user), os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with Terminal(user, "bash", "--norc", "--noediting", "-ib", env={"HISTFILE": ""}) as shell:
        shell.type(f"linux-sandbox -- sleep {mark}\n")
        wait_for(lambda: len(processes_with(mark)) == 2, "the early start")
        yield shell, mark, lambda: fcntl.flock(lock, fcntl.LOCK_UN)
    os.close(lock)


@two_cores
def test_ctrl_c_during_the_planning_leaves_no_process(delayed):
    shell, mark, _ = delayed
    shell.type(CTRL_C)
    wait_for(lambda: not processes_with(mark))


@two_cores
@pytest.mark.parametrize("resume", ["fg", "bg"])
def test_a_job_stopped_during_the_planning_gets_the_terminal_only_in_front(delayed, resume):
    shell, mark, release = delayed
    shell.type(CTRL_Z)
    shell.expect(f"Stopped.*{mark}")
    shell.type(f"{resume}\n")
    shell.expect(mark)
    release()
    command = wait_for(lambda: sleepers(mark))[0]
    assert shell.foreground() == (os.getpgid(command) if resume == "fg" else shell.process.pid)
    os.kill(command, signal.SIGKILL)


@two_cores
def test_what_is_mounted_during_the_planning_is_in_view(box):
    works(box, "true")
    late = box.mkdir(box.top / "late")
    script = f"""exec 9<{tmp_holder(box)}; flock 9
        {SANDBOX} -- cat {late}/file 9<&- &
        until grep -qs {box.uid} /proc/$(tr -d ' ' </proc/$!/task/$!/children)/uid_map; do :; done
        mount -t tmpfs late {late}; echo mounted >{late}/file; flock -u 9; wait $!"""
    result = box.run("unshare", "--map-current-user", "--keep-caps", "--mount",
                     "bash", "-ec", script, status=0)
    assert result.stdout == "mounted\n"


@two_cores
def test_a_slow_helper_causes_no_second_start(box):
    slowly = ["strace", "-fe", "trace=clone,setns", "-e", "inject=setns:delay_enter=100ms:when=1"]
    assert box.run(*slowly, SANDBOX, "--", "true", status=0).stderr.count("CLONE_NEWPID") == 1


def test_loopback_is_up_before_the_command_starts(box):
    # Each process pauses after its first message, and the helper's comes just before loopback.
    slowly = ["strace", "-fo", os.devnull, "-e", "inject=sendmsg:delay_exit=100ms:when=1"]
    result = box.run(*slowly, SANDBOX, "--", "ip", "-br", "link", status=0)
    assert "LOOPBACK,UP" in result.stdout


@pytest.mark.parametrize("count", [1, pytest.param(2, marks=two_cores)])
@pytest.mark.parametrize("named", [False, True])
def test_the_command_runs_on_the_callers_cores(user, count, named):
    show = "grep Cpus_allowed_list /proc/self/status"
    flags = ["--name", user.top.name, "--idle", "1s"] if named else []
    assert works(user, show, *flags, **on_cores(count)) == user.host(show, **on_cores(count)).stdout
    user.cli("stop", user.top.name)


def test_a_planning_error_leaves_no_process(box):
    mark = marker()
    assert mark in never_starts(box, "--write", mark)
    assert not processes_with(mark)


def test_the_overlay_shows_nothing_of_home_but_its_caches(box):
    box.write(box.home / ".ssh/id_test", SECRET)
    box.write(box.home / ".cache/tool/file", "cached")
    box.write(box.home / ".npm/file", "cached")
    box.host("ln -s ../.ssh ~/.cache/link; ln -s .. ~/.cache/up")
    # An overlay that followed this would show the keys in the cache.
    os.setxattr(box.home / ".cache/tool", "user.overlay.redirect", b"/.ssh")
    search = f"grep -Rs {SECRET} ~/.cache ~/.npm/.. /dev/shm /proc/1/{{fd,cwd,root}}/ || true"
    assert works(box, f"cat ~/.npm/file; {search}") == "cached"
    for path in ("~/.cache/../new", "~/.cache/up/new", "~/.cache/link/new", "~/.npm/../.bashrc"):
        refused(box, f"touch {path}")
    assert SECRET in works(box, search, "--read", box.home / ".ssh")
