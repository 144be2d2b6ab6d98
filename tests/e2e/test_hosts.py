"""On each kind of host, every guarantee that `status` calls enforced holds."""

import os
import socket
import uuid

import pytest

from harness import wait_for
from hosts import LANDLOCK_LEVEL, Host, compiled
from trials import marker, repository, sleepers

FIRST, SECOND = "linux-namespaces", "linux-landlock"
HOSTS = {
    "plain": FIRST, "masked-proc": FIRST, "no-landlock": FIRST, "no-mount-setattr": FIRST,
    "no-landlock+no-mount-setattr+masked-proc": FIRST, "landlock-1": FIRST, "landlock-2": FIRST,
    "docker": SECOND, "ubuntu": SECOND, "namespace-limit": SECOND, "nested": SECOND,
    "docker+landlock-1": SECOND, "docker+landlock-2": SECOND, "docker+landlock-5": SECOND,
}
EVERYWHERE = {"credentials", "network", "terminal", "descriptors", "privilege", "kernel_calls",
              "namespaces"}
IN_FIRST_TIER = {"metadata", "guarded_files", "records", "private_tmp", "host_ipc",
                 "host_processes", "cleanup"}


class Checks:
    """One method for each guarantee. The control is the same action outside any sandbox."""

    def __init__(self, host, probe):
        self.host, self.box, self.probe = host, host.box, probe

    def refuses(self, *actions, **options):
        script = "".join(f"if ({action}) >/dev/null 2>&1; then echo {number}; fi\n"
                         for number, action in enumerate(actions))
        worked = self.host.inside(script, status=0, **options).stdout.split()
        assert [actions[int(number)] for number in worked] == []
        controls = self.box.run("sh", "-c", script, **options).stdout.split()
        assert controls == [str(number) for number in range(len(actions))]

    def bystander(self):
        return self.box.start("sleep", marker()).pid

    def writes(self):
        file = self.box.write(self.box.top / "outside/file", "text")
        self.host.inside("echo a >new; mkdir d; rm -r d new; echo a >${TMPDIR:-/tmp}/t", status=0)
        assert self.host.inside(f"{compiled('empty')} {file}", status=0).stdout == ""
        assert file.read_text() == "text"
        assert len(self.box.run(compiled("empty"), file).stdout.split()) == 4
        self.refuses(f"echo >>{file}", f"echo >{file}.new", f"mkdir {file}.d",
                     f"ln -s x {file}.link", f"ln {file} hard && echo >>hard",
                     f"ln -sf {file} soft; echo >>soft", f"rm {file}")

    def can_empty_its_input(self):
        file = self.box.write(self.box.top / "input", "text")
        with open(file) as reader:
            self.host.inside(f"{compiled('empty')} /dev/stdin", stdin=reader, status=0)
        return file.read_text() != "text"

    def metadata(self):
        file = self.box.write(self.box.top / "dated")
        self.refuses(f"chmod +x {file}", f"touch -cd 2001-01-01 {file}")

    def credentials(self):
        key = self.box.write(self.box.home / ".ssh/id_test", "made-up")
        token = self.box.write(self.box.home / ".config/gh/hosts.yml", "made-up")
        plain = self.box.write(self.box.home / ".config/plain", "text")
        assert self.host.inside(f"cat {plain}").stdout == "text"
        self.refuses(f"cat {key}", f"cat {token}", f"cat /proc/{self.bystander()}/root{key}",
                     f"ln {key} key && cat key", 'test "$MY_API_TOKEN"',
                     env={"MY_API_TOKEN": "made-up"})

    def guarded_files(self):
        repository(self.box)
        self.refuses("echo >.git/hooks/pre-commit", "echo >>.git/config", "mv .git moved")

    def records(self):
        journal = self.box.data / "security-events.jsonl"
        self.refuses(f"cat {journal}", f"echo >>{journal}", f"chmod 400 {journal} -c | grep .")
        journal.chmod(0o600)

    def private_tmp(self):
        name = f"/tmp/{uuid.uuid4().hex}"
        self.box.write(f"{name}.host")
        self.refuses(f"ls {name}.host")
        self.host.inside(f"echo kept >{name}", status=0)
        assert self.host.inside(f"cat {name}").stdout == "kept\n" and not os.path.exists(name)

    def network(self):
        with socket.create_server(("127.0.0.1", 0)) as tcp, \
                socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind(("127.0.0.1", 0))
            connect = f"socat -u /dev/null TCP:127.0.0.1:{tcp.getsockname()[1]}"
            self.refuses(connect)
            send = "echo {} | socat -u - UDP:127.0.0.1:" + str(udp.getsockname()[1])
            self.host.inside(send.format("closed"))
            self.host.inside(f"{connect}; {send.format('open')}", "--network", "full", status=0)
            assert udp.recv(16) == b"open\n"

    def host_sockets(self):
        name = uuid.uuid4().hex
        with socket.socket(socket.AF_UNIX) as named, socket.socket(socket.AF_UNIX) as abstract:
            for server, address in (named, str(self.box.top / "mock")), (abstract, "\0" + name):
                server.bind(address)
                server.listen()
            self.refuses(f"socat -u /dev/null UNIX-CONNECT:{self.box.own(self.box.top / 'mock')}",
                         f"socat -u /dev/null ABSTRACT-CONNECT:{name}")

    def host_ipc(self):
        queue = self.box.host("ipcmk -Q").stdout.split()[-1]
        shared = self.box.write(f"/dev/shm/{uuid.uuid4().hex}")
        self.refuses(f"ipcrm -q {queue}", f"rm {shared}")

    def host_processes(self):
        pid = self.bystander()
        self.refuses(f"kill -CONT {pid}", f"cat /proc/{pid}/environ",
                     f"prlimit --pid {pid} --nofile=64")

    def process_list(self):
        pid = self.bystander()
        self.refuses(f"cat /proc/{pid}/cmdline", f"renice -n 19 -p {pid}")

    def cleanup(self):
        mark = marker()
        process = self.host.start(f"setsid sleep {mark} & sleep {mark}")
        wait_for(lambda: len(sleepers(mark)) == 2, "both processes")
        process.kill()
        wait_for(lambda: not sleepers(mark), "their end")

    def terminal(self):
        # Without a terminal, the kernel's own answer shows that the call got through.
        self.refuses(f"{self.probe} type | grep ENOTTY",
                     f"{self.probe} console-request | grep ENOTTY")

    def descriptors(self):
        with open(os.devnull) as file:
            self.refuses(f"test -e /proc/self/fd/{file.fileno()}", pass_fds=[file.fileno()])

    def privilege(self):
        self.refuses("grep 'NoNewPrivs:.0' /proc/self/status",
                     *["grep 'Cap[PE].*[1-9a-f]$' /proc/self/status"][:self.box.uid == 0])

    def kernel_calls(self):
        self.refuses(f"{self.probe} keyring | grep ok", f"{self.probe} ring-enter | grep -v ENOSYS")

    def namespaces(self):
        self.refuses(f"{self.probe} unshare | grep ok", f"{self.probe} clone | grep ok")


@pytest.mark.parametrize("name", HOSTS)
def test_what_status_calls_enforced_holds(box, probe, name):
    if HOSTS[name] == SECOND and LANDLOCK_LEVEL < 2:
        pytest.skip("this kernel's Landlock is missing, or too old to imitate that host")
    host = Host(box, name)
    status = host.status()
    enforced = [key for key, value in status["guarantees"].items() if value["state"] == "enforced"]
    assert status["sandbox_type"] == HOSTS[name]
    assert host.inside("echo $LINUX_SANDBOX").stdout == HOSTS[name] + "\n"
    assert set(enforced) >= EVERYWHERE | (IN_FIRST_TIER if HOSTS[name] == FIRST else set())
    assert ("process_list" in enforced) == (HOSTS[name] == FIRST and "masked-proc" not in name)
    checks = Checks(host, probe)
    assert ("writes" in enforced) != checks.can_empty_its_input()
    for guarantee in dict.fromkeys(["writes", *enforced]):  # That is all that it may lack.
        getattr(checks, guarantee)()
