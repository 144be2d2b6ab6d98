"""Named sandboxes: the first run starts one that stays, and later runs join it."""

import json
import os
import resource
import select
import signal
import socket
import time
from pathlib import Path

import pytest

from harness import COMPAT, ORDINARY_UID, SANDBOX, wait_for
from hosts import Host
from terminals import Terminal
from trials import (UNJUDGED, Shell, marker, never_starts, processes_with, refused, repository,
                    sleepers, works)

QUIET = ">/dev/null 2>&1"


@pytest.fixture
def named(box):
    """The flags that name a sandbox for this test alone."""
    yield ["--name", box.top.name]
    box.cli("stop", box.top.name)


def listed(box):
    rows = json.loads(box.cli("list", "--json", status=0).stdout)
    return next((row for row in rows if row["name"] == box.top.name), None)


def leave_job(box, *flags):
    mark = marker()
    assert box.inside(f"sleep {mark} {QUIET} &", *flags, status=0).stderr == ""
    wait_for(lambda: sleepers(mark))
    return mark


@pytest.mark.parametrize("address, flags", [
    ("TCP-LISTEN:8000", []), ("UNIX-LISTEN:/tmp/s", []), ("ABSTRACT-LISTEN:s", []),
    ("TCP-LISTEN:8000", ["--network=full"]), ("UNIX-LISTEN:/tmp/s", ["--network=full"]),
    ("UNIX-LISTEN:s", ["--network=full", "--socket=."])])
def test_a_server_started_by_one_command_answers_the_next(box, named, address, flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = address.replace("8000", str(free.getsockname()[1]))
    works(box, f"socat {address},fork 'SYSTEM:echo served' {QUIET} &", *named, *flags)
    client = address.replace("TCP-LISTEN", "TCP:127.0.0.1").replace("LISTEN", "CONNECT")
    assert works(box, f"socat -u {client},retry=900,interval=0.01 -", *named, *flags) == "served\n"
    if not flags and "/tmp" not in address:
        refused(box, f"socat -u {client} -", why="connect")


def test_later_commands_see_and_can_end_earlier_jobs(box, named):
    mark = leave_job(box, *named)
    works(box, "echo kept >/dev/shm/note; echo kept >~/.cache/note", *named)
    assert works(box, "cat /dev/shm/note ~/.cache/note; kill -TERM -1", *named) == "kept\n" * 2
    wait_for(lambda: not sleepers(mark))


def test_each_command_has_its_own_directory_variables_streams_and_status(box, named):
    works(box, "true", *named, env={"FIRST": "1"})
    inner = box.mkdir("inner")
    result = box.inside("echo $PWD ${FIRST-} $SECOND ${MY_TOKEN-}; cat; exit 9", *named,
                        "--workspace", box.work, "--env", "SECOND=2", cwd=inner, input="in",
                        env={"MY_TOKEN": "made-up"}, status=9)
    assert result.stdout == f"{inner} 2\nin"
    box.cli(*named, "--", "no-such-program", status=127)


def test_a_joined_command_gets_the_same_filter_and_guards(box, named, probe):
    repository(box)
    box.write(box.home / ".ssh/id_test")
    box.mkdir(box.home / ".claude")
    look = f"grep -E '^(Cap|NoNew|Seccomp|Uid)' /proc/self/status; {probe} keyring; " \
           f"{probe} unshare; ls ~/.ssh /proc/self/fd"
    assert works(box, look, *named) == works(box, look, *named) == works(box, look)
    for change in ("touch ../new", "touch .git/hooks/new", "mv .git moved", "touch .claude/new",
                   "cat /proc/1/environ"):
        refused(box, change, *named)
    box.inside("echo x >.git/commondir", *UNJUDGED, *named, status=0)
    assert not (box.work / ".git/commondir").exists()


def test_a_joined_command_is_judged_and_recorded(box, named):
    repository(box)
    works(box, "echo changed >file", *named)
    box.cli(*named, "--", "git", "reset", "--hard", status=126)
    assert (box.work / "file").read_text() == "changed\n"
    box.cli(*named, "--approved", "--", "git", "reset", "--hard", status=0)
    events = json.loads(box.cli("events", "--output", "json", status=0).stdout)
    assert len(events) == 6 and json.dumps(events).count(f'"{box.top.name}"') >= 3


@pytest.mark.parametrize("other", [["--write", ".."], ["--network", "full"], ["--read-only"],
                                   ["--allow-nested"], ["--workspace", "../home"],
                                   ["--memory", "1G"], ["--stage", "s"]], ids=" ".join)
def test_joining_with_different_grants_is_an_error(box, named, other):
    works(box, "true", *named)
    assert "different grants" in never_starts(box, *named, *other)
    works(box, "true", *named, "--timeout", "1m", "--env", "A=1")


def test_the_same_grants_may_be_spelt_differently(box, named):
    box.host("mkdir a b")
    works(box, "true", *named, "--read", "a", "--hide", "b")
    works(box, "true", *named, "--hide", box.work / "b", "--read", "./a/")


def test_a_guard_does_not_lapse_when_the_host_replaces_the_file(box, named):
    repository(box)
    earlier = Shell(box, *named)
    for value in range(3):
        box.host(f"git config test.value {value}")
        refused(box, "echo >>.git/config", *named)
        assert not earlier.succeeds("test -w .git/config")
    assert works(box, "git config test.value", *named) == "2\n"


def test_nor_does_a_read_only_grant_in_the_workspace(box, named):
    box.host("touch kept other")
    earlier = Shell(box, *named, "--read", "kept")
    box.host("echo new >draft; mv draft kept")
    wait_for(lambda: not earlier.succeeds("test -w kept"), "the grant to hold again")
    refused(box, "echo >>kept", *named, "--read", "kept")
    assert works(box, "echo >>other; cat kept", *named, "--read", "kept") == "new\n"


@pytest.mark.parametrize("replace", ["rm -rf .git; git init -q", "mv .git ..; cp -r ../.git ."])
def test_nor_when_it_replaces_the_parent(box, named, replace):
    repository(box)
    earlier = Shell(box, *named)
    box.host(replace)
    wait_for(lambda: not earlier.succeeds("test -w .git/config -o -w .git/hooks"))
    refused(box, "mv .git moved", *named)
    works(box, "git add file; git commit -q --allow-empty -m two", *named)


def test_what_appears_later_is_guarded_or_hidden(box, named):
    works(box, "git init -q", *named, "--hide", "*.pem")
    box.write(".vscode/tasks.json")
    box.write("key.pem", "made up")
    box.write(box.home / ".aws/credentials", "made up")
    for change in ("touch .git/hooks/new", "mv .git moved", "touch .vscode/new", "cat key.pem"):
        refused(box, change, *named, "--hide", "*.pem")
    assert works(box, "ls ~/.aws; git status -s", *named, "--hide", "*.pem").count("credent") == 0


@pytest.mark.parametrize("at_first", ["true", "mkdir .vscode", "ln -s elsewhere .vscode"])
def test_a_symlink_that_the_host_puts_at_a_guarded_name_stays(box, named, at_first):
    box.host(f"mkdir settings; echo text >settings/file; ln -s settings other; {at_first}")
    works(box, "true", *named)
    box.host("rm -rf .vscode; ln -s settings .vscode")
    for change in ("rm .vscode", "mv .vscode moved", "ln -sfn / .vscode", "touch .vscode/new"):
        refused(box, change, *named)
    assert works(box, "rm other; cat .vscode/file", *named) == "text\n"


def test_so_it_does_without_mount_setattr(box, named):
    box.host("mkdir settings; ln -s settings other; ln -s settings .vscode")
    script = "! rm .vscode; ! touch .vscode/new; rm other; ls -A . settings"
    seen = Host(box, "no-mount-setattr").inside(script, *named, status=0).stdout
    assert seen.split() == [".:", ".vscode", "settings", "settings:"]


def test_a_new_directory_is_guarded_without_mount_setattr(box, named):
    host = Host(box, "no-mount-setattr")
    host.inside("git init -q", *named, status=0)
    host.inside("touch .git/other", *named, status=0)
    assert "Read-only" in host.inside("touch .git/hooks/new", *named, status=1).stderr


def test_what_the_user_creates_while_it_is_idle_stays(box, named):
    repository(box)
    works(box, "true", *named)

    def survives_a_patrol():
        path = box.write(".git/config.worktree")
        time.sleep(0.3)
        return path.exists()

    wait_for(survives_a_patrol)
    refused(box, "echo >>.git/config.worktree", *named)
    works(box, f"(until test -e go; do sleep 0.01; done; touch .git/commondir) {QUIET} &", *named)
    box.write("go")
    wait_for(lambda: list(box.work.glob(".git/commondir.set-aside-*")))
    assert (box.work / ".git/config.worktree").exists()


def test_a_workspace_that_the_host_replaced_is_not_joined(box, named):
    works(box, "true", *named)
    box.host("cd ..; rm -r work; mkdir work")
    assert "replaced" in never_starts(box, *named)


def test_list_and_stop(box, named):
    repository(box)
    box.mkdir(box.home / ".claude")
    assert listed(box) is None
    mark = leave_job(box, *named)
    running = Shell(box, *named)
    assert (listed(box)["workspace"], listed(box)["commands"]) == (str(box.work), 1)
    assert box.top.name in box.cli("list", status=0).stdout
    assert box.cli("stop", box.top.name, status=0).stderr == ""
    assert sleepers(mark) == [] and listed(box) is None
    assert running.process.wait(20) > 128
    assert "stopped" in running.process.stderr.read()
    assert sorted(os.listdir(box.work)) == [".git", "file"]
    assert "no sandbox is named" in box.cli("stop", box.top.name, status=1).stderr


def test_stop_lets_jobs_and_commands_tidy_up(box, named):
    script = "trap 'touch {0}-tidied; exit' TERM; touch {0}; sleep 600 & wait".format
    works(box, f"({script('job')}) {QUIET} &", *named)
    box.start(SANDBOX, *UNJUDGED, *named, "--", "bash", "-c", script("command"))
    wait_for(lambda: len(os.listdir(box.work)) == 2)
    box.cli("stop", box.top.name, status=0)
    assert len(os.listdir(box.work)) == 4


def test_an_idle_one_ends_by_itself_but_not_while_a_command_runs(box, named):
    mark = marker()
    works(box, f"sleep {mark} {QUIET} & sleep 0.3; kill -0 $!", *named, "--idle", "100ms")
    wait_for(lambda: not processes_with(mark) and listed(box) is None, "the idle sandbox to end")


def test_list_names_a_keeper_that_is_paused(user):
    name = user.top.name
    works(user, "true", "--name", name)
    keeper = listed(user)["pid"]
    os.kill(keeper, signal.SIGSTOP)
    complaint = user.cli("list", status=0).stderr
    os.kill(keeper, signal.SIGCONT)
    assert f"'{name}': its keeper does not answer" in complaint
    assert listed(user)["pid"] == keeper
    user.cli("stop", name, status=0)


def test_a_killed_keeper_takes_everything_along_and_frees_the_name(box, named):
    mark = leave_job(box, *named)
    keeper = listed(box)["pid"]
    os.kill(keeper, signal.SIGKILL)
    wait_for(lambda: not processes_with(mark))
    works(box, "true", *named, "--read-only")
    assert listed(box)["pid"] != keeper


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_killed_wrapper_ends_its_own_command_and_no_other(box, named, kill):
    mark = marker()
    wrapper = box.start(SANDBOX, *UNJUDGED, *named, "--", "sh", "-c",
                        f"(setsid sleep {mark} &); sleep {mark}")
    wait_for(lambda: len(sleepers(mark)) == 2)
    kept = leave_job(box, *named)
    kill(wrapper.pid, signal.SIGKILL)
    wait_for(lambda: not sleepers(mark))
    box.inside("sleep 600", *named, "--timeout", "50ms", status=124)
    assert sleepers(kept)


def test_a_command_cannot_signal_its_callers_group_or_end_its_guardian(box, named):
    script = f"trap 'echo heard' USR1; linux-sandbox {' '.join([*UNJUDGED, *named])} -- " \
             "sh -c 'trap : USR1; kill -USR1 0; kill -KILL 0' || true"
    assert box.host(script).stdout == ""
    box.inside("kill -KILL -1 || true; kill -STOP -1 || true; sleep 600", *UNJUDGED, *named,
               "--timeout", "100ms", status=124, timeout=20)


def test_racing_starts_make_one_sandbox(box, named):
    racers = [box.start(SANDBOX, *named, "--", "readlink", "/proc/self/ns/pid") for _ in range(12)]
    assert len({racer.communicate() for racer in racers}) == 1
    assert {racer.returncode for racer in racers} == {0}


def test_more_commands_can_join_than_the_first_could_open_files(user):
    named = ["--name", user.top.name, "--idle", "10s"]
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    works(user, "true", *named,
          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, hard)))
    for _ in range(40):
        joined = user.start(SANDBOX, *named, "--", "cat", stdin=-1)
        print("joined", file=joined.stdin, flush=True)
        assert select.select([joined.stdout], [], [], 20)[0] and joined.stdout.readline()
    user.cli("stop", user.top.name, status=0)


def test_joins_that_race_with_the_end_still_run(box, named):
    for _ in range(40):
        assert box.cli(*named, "--idle", "1ms", "--", "echo", "ran", status=0).stdout == "ran\n"


def test_a_sandbox_that_is_stopped_during_the_question_starts_anew(user):
    named = ["--name", user.top.name, "--idle", "1s"]
    repository(user)
    works(user, "touch /dev/shm/old", *named)
    script = "git reset -q --hard; touch /dev/shm/new; echo $(ls /dev/shm) is all"
    with Terminal(user, SANDBOX, *named, "--", "bash", "-c", script) as terminal:
        terminal.expect(r"\[y/N\]")
        user.cli("stop", user.top.name, status=0)
        terminal.type("y\n")
        terminal.expect("\nnew is all")


def test_the_keeper_holds_nothing_of_the_first_caller(box, named):
    box.host(f"linux-sandbox {' '.join(named)} -- true 7>&1 | cat", timeout=20)
    assert os.readlink(f"/proc/{listed(box)['pid']}/cwd") == "/"


def test_only_the_owner_can_join(box, named):
    if os.geteuid() != 0:
        pytest.skip("only root can act as a second user")
    works(box, "true", *named)
    address = f"/tmp/linux-sandbox-{box.uid}/named/{box.top.name}"
    reach = f"socat -u /dev/null UNIX-CONNECT:{address},type={int(socket.SOCK_SEQPACKET)}"
    box.host(reach)
    owner, box.uid = box.uid, ORDINARY_UID + 1
    assert "Permission denied" in box.host(reach, status=1).stderr
    assert box.top.name not in box.cli("list").stdout
    box.uid = owner


def test_it_cannot_be_joined_or_stopped_from_inside_another_sandbox(box, named):
    mark = leave_job(box, *named)
    directory = Path(f"/tmp/linux-sandbox-{box.uid}")
    for flags in ([], ["--allow-nested"], ["--allow-nested", "--write", directory,
                                           "--socket", directory / "named" / box.top.name]):
        result = box.inside(f"linux-sandbox stop {box.top.name} || true; "
                            f"linux-sandbox {' '.join(named)} -- cat /proc/[0-9]*/cmdline || true; "
                            f"linux-sandbox {' '.join(named)} -- sh -c 'cat /proc/*/cmdline'",
                            *UNJUDGED, *flags)
        assert mark not in result.stdout and sleepers(mark)
    assert "only its owner" in result.stderr
    assert mark in works(box, "cat /proc/[0-9]*/cmdline", *named)


def test_nor_joined_from_a_sandbox_without_a_user_namespace(box, named):
    works(box, "true", *named)
    bwrap = [COMPAT / "bwrap", "--bind", "/", "/", "--dev", "/dev", "--cap-drop", "ALL"]
    assert "only its owner" in box.run(*bwrap, SANDBOX, *named, "--", "true", status=125).stderr
    box.run(*bwrap, "true", status=0)


def test_a_bad_name_is_refused_before_the_policy_asks(user):
    assert "no name" in user.cli("--name", "a b", "--", "git", "reset", "--hard", status=125).stderr


def test_with_a_stage(box, named):
    box.write("file", "old\n")
    works(box, "echo new >file", *named, "--stage", "s")
    assert works(box, "cat file", *named, "--stage", "s") == "new\n"
    box.run("timeout", "0.3", SANDBOX, "stage", "apply", "s", status=124)  # It waits for the lock.
    assert (box.work / "file").read_text() == "old\n"
    box.cli("stop", box.top.name, status=0)
    box.cli("stage", "apply", "s", status=0)
    assert (box.work / "file").read_text() == "new\n"


def test_with_a_relay(box, named):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        port = server.getsockname()[1]
        flags = [*named, "--host-port", str(port), "--allow-host", "allowed.test"]
        for _ in range(2):
            works(box, f"echo hello | socat -u - TCP:127.0.0.1:{port}", *flags)
            with server.accept()[0] as connection:
                assert connection.recv(9) == b"hello\n"
    result = box.inside("curl -sS http://unlisted.test", *UNJUDGED, *flags)
    assert "not an allowed host" in result.stdout and "--allow-host" in result.stderr


def test_each_command_hears_of_its_own_refusals(box, named):
    script = "for n in $(seq 15); do getent hosts $n.unlisted.test || true; done"
    for _ in range(3):
        said = box.inside(script, *UNJUDGED, *named, "--allow-host", "allowed.test").stderr
        assert said.count("allow it with --allow-host") == 15, said
