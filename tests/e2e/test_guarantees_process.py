"""What a command cannot do to the kernel, to sockets and to other processes, with controls."""

import contextlib
import os
import platform
import signal
import socket
import uuid

import pytest

from harness import SANDBOX, wait_for
from terminals import Terminal
from trials import UNJUDGED, marker, processes_with, refused, sleepers, works

X86 = platform.machine() == "x86_64"
CONNECT = "socat -u /dev/null {}"


def outside(box, probe, *words):
    return box.run(probe, *map(str, words)).stdout.strip()


def inside(box, probe, *words, flags=()):
    return box.cli(*flags, "--", probe, *map(str, words), status=0).stdout.strip()


def need_32_bit_calls(box, probe):
    if outside(box, probe, "getpid-32") != "ok":
        pytest.skip("this machine has no 32-bit x86 calls")


def typed(box, *argv):
    """Runs a probe in a terminal. Returns its answer, and what the caller then reads there."""
    script = '"$@"; echo done; read -r line; echo "read:$line:"'
    with Terminal(box, "sh", "-c", script, "sh", *argv) as terminal:
        said = terminal.expect("done")
        terminal.type("\n")
        return said, terminal.expect(r"read:\w*:").split(":")[-2]


@pytest.mark.parametrize("words", [["type"], ["type", "1"], ["type-32"]])
def test_no_typing_into_the_callers_terminal(box, probe, words):
    if words == ["type-32"]:
        need_32_bit_calls(box, probe)
    said, read = typed(box, SANDBOX, "--", probe, *words)
    assert "EPERM" in said and read == ""
    said, read = typed(box, probe, *words)
    if "EIO" in said:
        pytest.skip("no control: this kernel refuses TIOCSTI by itself")
    assert read == "x"


def test_no_console_requests(box, probe):
    assert inside(box, probe, "console-request") == "EPERM"
    assert outside(box, probe, "console-request") == "ENOTTY"


def test_only_standard_and_named_descriptors_pass(box):
    box.write("file", "text")
    script = "exec 7<file; {} ls /proc/self/fd"
    assert "7" in box.host(script.format("")).stdout.split()
    assert box.host(script.format("linux-sandbox --")).stdout.split() == ["0", "1", "2", "3"]
    assert box.host("linux-sandbox -- cat /dev/fd/7 <(echo 2) 7<file").stdout == "text2\n"


def test_no_descriptor_or_directory_leads_out(box):
    for redirection in ("-- true <..", "-- ls /dev/fd/7 7<.."):
        assert "is a directory" in box.host(f"linux-sandbox {redirection}", status=125).stderr
    refused(box, "touch ../new")
    refused(box, "touch /proc/self/cwd/../new")
    works(box, "touch /proc/self/cwd/new")


def test_init_does_not_list_the_hosts_sockets(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        look = f"grep -q :{server.getsockname()[1]:04X} /proc/1/net/tcp"
        box.inside(look, "--approved", status=1)
        box.inside(look, "--approved", "--network", "full", status=0)


def test_init_shows_nothing_of_the_caller(box):
    refused(box, "cat /proc/1/environ")
    refused(box, "ls /proc/1/root/")
    refused(box, "ls /proc/1/fd/; readlink -v /proc/1/fd/*")
    works(box, "cat /proc/$$/environ; ls /proc/$$/root/; readlink /proc/$$/fd/0")


@contextlib.contextmanager
def listener(box, address, kind=socket.SOCK_STREAM):
    with socket.socket(socket.AF_UNIX, kind) as server:
        server.bind(str(address))
        if kind == socket.SOCK_STREAM:
            server.listen()
        if not str(address).startswith("\0"):
            box.own(address)
        yield


@pytest.mark.parametrize("network", ["denied", "full"])
@pytest.mark.parametrize("place", ["outside", "work", "home/.cache"])
def test_the_hosts_pathname_sockets_are_unreachable(box, place, network):
    path = box.mkdir(box.top / place) / "mock socket"
    connect = CONNECT.format(f"'UNIX-CONNECT:{path}'")
    with listener(box, path):
        refused(box, connect, "--network", network, why="connect")
        works(box, connect, "--socket", path)


def test_the_hosts_datagram_sockets_are_unreachable(box):
    path = box.top / "mock"
    send = f"echo x | socat -u - UNIX-SENDTO:{path}"
    with listener(box, path, socket.SOCK_DGRAM):
        refused(box, send, why="sendto")
        works(box, send, "--socket", path)


@pytest.mark.parametrize("network", ["denied", "full"])
def test_the_hosts_abstract_sockets_are_unreachable(box, network):
    name = uuid.uuid4().hex
    connect = CONNECT.format(f"ABSTRACT-CONNECT:{name}")
    kernel = tuple(int(part) for part in platform.release().split("-")[0].split(".")[:2])
    if network == "full" and kernel < (6, 12):
        pytest.skip("with a shared network this needs the Landlock scopes of Linux 6.12")
    with listener(box, "\0" + name):
        refused(box, connect, "--network", network, why="connect")
        box.host(connect)


def test_the_hosts_loopback_is_unreachable(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = CONNECT.format(f"TCP:127.0.0.1:{server.getsockname()[1]}")
        refused(box, connect, why="refused")
        works(box, connect, "--network", "full")


@pytest.mark.parametrize("flags", [[], ["--network", "full"], ["--allow-nested"]])
def test_no_other_socket_family_leads_out(box, probe, flags):
    others = [socket.AF_VSOCK, socket.AF_ALG, socket.AF_PACKET, 15, 1 << 32 | socket.AF_VSOCK]
    for family in others:
        assert inside(box, probe, "socket", int(family), flags=flags) == "EAFNOSUPPORT"
    for family in (socket.AF_UNIX, socket.AF_INET, socket.AF_NETLINK):
        assert inside(box, probe, "socket", int(family), flags=flags) == "ok"
    assert {outside(box, probe, "socket", int(family)) for family in others} != {"EAFNOSUPPORT"}


@pytest.mark.parametrize("name", ["ring", "ring-enter", "ring-register",
                                  "key-add", "key-request", "keyring"])
def test_io_uring_and_keyrings_are_out_of_reach(box, probe, name):
    assert inside(box, probe, name) == "ENOSYS"
    assert inside(box, probe, name, flags=["--allow-nested"]) == "ENOSYS"
    if outside(box, probe, name) == "ENOSYS":
        pytest.skip("no control: this kernel lacks the call")


@pytest.mark.parametrize("words, answer", [
    (["socket-32", int(socket.AF_VSOCK)], "EAFNOSUPPORT"),
    (["socketcall-32", int(socket.AF_VSOCK)], "EAFNOSUPPORT"),
    (["keyring-32"], "ENOSYS"),
    (["unshare-32"], "EPERM"),
])
def test_32_bit_calls_meet_the_same_filter(box, probe, words, answer):
    need_32_bit_calls(box, probe)
    assert inside(box, probe, "getpid-32") == "ok"
    assert inside(box, probe, *words) == answer
    if outside(box, probe, *words) == answer:
        pytest.skip("no control: this kernel refuses the call by itself")


@pytest.mark.skipif(not X86, reason="x32 exists only on x86-64")
def test_an_x32_call_ends_the_process(box, probe):
    box.cli("--", probe, "getpid-x32", status=128 + signal.SIGSYS)
    box.run(probe, "getpid-x32", status=0)


def test_no_privilege_is_left(box):
    status = dict(line.split(":\t") for line in works(box, "cat /proc/self/status").splitlines())
    assert {int(status[f"Cap{kind}"], 16) for kind in ("Inh", "Prm", "Eff", "Bnd", "Amb")} == {0}
    assert status["NoNewPrivs"] == "1" and status["Seccomp"] == "2"
    assert status["Uid"].split() == [str(box.uid)] * 4
    assert int(box.host("grep CapBnd /proc/self/status").stdout.split()[1], 16) != 0


def test_the_kernels_settings_are_not_writable(box):
    search = "find /proc/sys/kernel/core_pattern /proc/sys/vm /proc/sysrq-trigger /proc/irq " \
             "/sys/kernel /sys/power -maxdepth 2 -type f -writable 2>/dev/null || true"
    assert works(box, search) == ""
    if box.uid == 0 and not box.host(search).stdout:
        pytest.skip("no control: the kernel's settings are read-only here anyway")


def test_only_harmless_devices_exist(box):
    assert set(works(box, "ls /dev").split()) == {
        "null", "zero", "full", "random", "urandom", "tty", "stdin", "stdout", "stderr", "fd",
        "core", "ptmx", "pts", "shm"}
    refused(box, "mknod node c 1 3")
    refused(box, "touch /dev/new")
    refused(box, "chmod 666 /dev/null")
    if box.uid == 0:
        box.host("mknod node c 1 3; echo x >node")
        refused(box, "echo x >node")
        works(box, "echo x >node", "--device", "node")


@pytest.mark.parametrize("name, answer", [("unshare", "EPERM"), ("clone", "EPERM"),
                                          ("clone3", "ENOSYS")])
def test_user_namespaces_need_a_grant(box, probe, name, answer):
    assert inside(box, probe, name) == answer
    assert inside(box, probe, name, flags=["--allow-nested"]) == "ok"


def test_a_nested_namespace_cannot_rearrange_the_view(user):
    user.write(".claude/settings.json")
    user.write(user.home / ".ssh/id_test", "made up")
    nested = "unshare --map-root-user --mount sh -ec '{}'".format
    for attempt in ("umount .claude", "umount -l ~/.ssh", "mount -o remount,bind,rw .claude",
                    "mount --bind ~ /tmp"):
        refused(user, nested(attempt), "--allow-nested", why="mount: ")
    works(user, nested("mount -t tmpfs none /tmp"), "--allow-nested")


def test_the_hosts_processes_cannot_be_seen_signalled_or_traced(box, probe):
    mark = marker()
    victim = box.start("sleep", mark)
    refused(box, f"kill -0 {victim.pid}", why="No such process")
    assert inside(box, probe, "trace", victim.pid) == "ESRCH"
    assert mark not in works(box, "cat /proc/[0-9]*/cmdline")
    box.host(f"kill -0 {victim.pid}")
    assert works(box, f"sleep 9 & exec {probe} trace $!") == "ok\n"


def test_the_callers_process_group_cannot_be_signalled(box):
    script = "trap 'echo heard' USR1; {} sh -c 'kill -USR1 0' || true"
    assert box.host(script.format(f"linux-sandbox {' '.join(UNJUDGED)} --")).stdout == ""
    assert box.host(script.format("")).stdout == "heard\n"


def test_the_hosts_ipc_objects_are_out_of_reach(box):
    number = box.host("ipcmk -M 4096").stdout.split()[-1]
    refused(box, f"ipcrm -m {number}", why="invalid id")
    box.host(f"ipcrm -m {number}")


def test_nothing_outlives_the_command(box):
    mark = marker()
    script = f"trap '' TERM; setsid nohup sleep {mark} >/dev/null 2>&1 &"
    result = box.inside(script, *UNJUDGED, status=0)
    assert processes_with(mark) == []
    assert "ended the background jobs" in result.stderr and result.stderr.count("\n") == 1
    box.host(script)
    os.kill(wait_for(lambda: sleepers(mark))[0], signal.SIGKILL)


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_nothing_outlives_the_wrapper(box, kill):
    mark = marker()
    wrapper = box.start(SANDBOX, *UNJUDGED, "--", "sh", "-c", f"setsid sleep {mark} & sleep {mark}")
    wait_for(lambda: len(sleepers(mark)) == 2)
    kill(wrapper.pid, signal.SIGKILL)
    wait_for(lambda: not processes_with(mark), "the processes to end")
