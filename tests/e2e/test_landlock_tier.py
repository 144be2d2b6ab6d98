"""The second tier, as people use it in a container."""

import os
import signal

import pytest

from harness import wait_for
from hosts import LANDLOCK_LEVEL, Host
from trials import marker, repository, sleepers, with_worktree

pytestmark = pytest.mark.skipif(LANDLOCK_LEVEL < 2, reason="this kernel's Landlock is too old")

WORK = {
    "git": """git init -q -b main; mkdir a b; echo 1 >a/f; git add .; git commit -qm one
              git switch -qc topic; git mv a/f b; git commit -qm two; echo 2 >b/f; git stash -q
              git rebase -q main; git gc -q; git clone -q . $TMPDIR/clone; echo done""",
    "gcc": """printf '#include <stdio.h>\\nint main(void) { puts("done"); }' >main.c
              gcc -o main main.c; ./main""",
    "python3": """python3 -c 'import asyncio, multiprocessing, subprocess, tempfile
tempfile.TemporaryFile().write(b"x")
asyncio.run(asyncio.sleep(0))
assert multiprocessing.get_context("fork").Pool(1).map(abs, [-1]) == [1]
subprocess.run(["echo", "done"], stdin=subprocess.DEVNULL)'""",
    "node": """node -e 'const fs = require("fs"), file = require("os").tmpdir() + "/f"
fs.writeFileSync(file, "done"); fs.copyFileSync(file, "f")
console.log(require("child_process").execSync("cat f").toString())'""",
    "bash": """bash -c 'cat <(echo do) - <<<ne | tr -d "\\n"; echo >>/dev/stdout'""",
}


@pytest.fixture
def docker(box):
    return Host(box, "docker")


@pytest.mark.parametrize("name", ["docker", "docker+landlock-2"])
@pytest.mark.parametrize("program", WORK)
def test_everyday_work(user, name, program):
    if not user.has(program):
        pytest.skip(f"{program} is not installed")
    with open(user.write(user.top / "output"), "w") as output:
        result = Host(user, name).inside(WORK[program], stdout=output, status=0)
    assert (user.top / "output").read_text() == "done\n"
    assert result.stderr.count("\n") == 1 and "only Landlock and seccomp" in result.stderr


def test_a_linked_worktree_can_commit(box, docker):
    with_worktree(box)
    docker.inside("echo two >file; git commit -qam two", status=0)
    assert box.host("git log -1 --format=%s").stdout == "two\n"


def test_tmpdir_is_private_and_lasts(box, docker):
    docker.inside("echo kept >$TMPDIR/file", status=0)
    path, text = docker.inside("echo $TMPDIR/file; cat $TMPDIR/file").stdout.split()
    assert text == "kept"
    assert docker.inside(f"cat {path}", cwd=box.mkdir(box.top / "other")).returncode == 1


@pytest.mark.parametrize("afterwards", ["true", "chmod 0 .git/hooks .git", "chmod 0 . ..",
                                        "kill -9 $PPID || true"])
def test_guarded_files_are_restored_and_the_change_is_kept(box, docker, afterwards):
    if "kill" in afterwards and LANDLOCK_LEVEL < 6:
        pytest.skip("this kernel lets a command signal its supervisor")
    repository(box)
    box.write(".claude/settings.json", "{}")
    listing = "find .git/hooks .git/config .claude -printf '%p %m %u\n' | sort; cat .git/config"
    before = box.host(listing).stdout
    change = "echo changed >.git/hooks/pre-commit; git config a.b c; rm -r .claude"
    said = docker.inside(f"{change}; {afterwards}").stderr
    assert box.host(listing).stdout == before and said.count("restored the guarded") == 3
    assert box.host("chmod u+rx .git/hooks.*; cat .git/hooks.*/pre-commit").stdout == "changed\n"
    box.host("git fsck; chmod u+rwx . ..")
    said = docker.inside("echo granted >.git/hooks/pre-commit", "--write", ".git/hooks").stderr
    assert "restored the" not in said and (box.work / ".git/hooks/pre-commit").exists()


def paused(docker, before, after="true", *flags, **options):
    """Runs `before`, and returns a function that runs `after` and ends the run."""
    process = docker.start(f"{before}; echo; read -r go; {after}", *flags, stdin=-1, **options)
    assert process.stdout.readline() == "\n"
    return lambda: process.communicate("\n", timeout=20)[1]


@pytest.mark.parametrize("first, second", [
    ("echo x >.git/hooks/pre-commit", "true"),
    ("git config core.pager x; chmod 0 ../data/originals-*/* ../data/originals-* ../data", "true"),
    ("rm -r .claude", "true"),
    ("git config --unset core.hooksPath", "echo x >tools/pre-commit"),
])
def test_a_run_does_not_take_another_runs_change_for_the_original(user, first, second):
    docker = Host(user, "docker")
    repository(user)
    user.host("mkdir tools ~/.claude .claude; touch .claude/a; git config core.hooksPath tools")
    listing = "find .git/hooks tools .claude | sort; cat .git/config"
    before = user.host(listing).stdout
    end_first = paused(docker, first)
    end_second = paused(docker, "true", second)
    assert "restored the guarded" in end_first()
    end_third = paused(docker, "true")
    assert "could not" not in end_second() + end_third()
    assert user.host(listing).stdout == before
    assert [path.name for path in user.data.glob("originals-*/*")] == ["lock"]
    user.host("git config user.name changed")
    assert "restored the" not in docker.inside("true", status=0).stderr


def test_overlapping_runs_keep_to_their_own_grants(user):
    docker = Host(user, "docker")
    repository(user)
    end_first = paused(docker, "true")
    end_granted = paused(docker, "true", "git config a.b granted", "--write", ".git/config")
    end_elsewhere = paused(docker, "true", cwd=user.mkdir(user.top / "other"))
    assert "restored the" not in end_first() + end_granted() + end_elsewhere()
    assert user.host("git config a.b").stdout == "granted\n"


def test_a_replaced_repository_brings_no_hooks(box, docker):
    repository(box)
    docker.inside("mv .git moved; ln -s moved .git; echo x >moved/hooks/pre-commit", status=0)
    assert not (box.work / ".git/hooks/pre-commit").exists()


def test_a_killed_wrapper_leaves_no_process_and_no_change(box, docker):
    repository(box)
    mark = marker()
    process = docker.start(f"echo x >.git/hooks/pre-commit; (setsid sleep {mark} &); sleep {mark}")
    wait_for(lambda: len(sleepers(mark)) == 2, "both processes")
    os.killpg(process.pid, signal.SIGKILL)
    wait_for(lambda: not sleepers(mark), "their end")
    wait_for(lambda: list(box.work.glob(".git/hooks.set-aside-*/pre-commit")), "the restoration")


def test_background_jobs_and_limits(docker):
    mark = marker()
    assert "background jobs" in docker.inside(f"(setsid sleep {mark} &)", status=0).stderr
    docker.inside(f"setsid sleep {mark} & sleep {mark}", "--timeout", "100ms", status=124)
    docker.inside(f"for i in 1 2 3 4; do sleep {mark} & done; wait", "--processes", "3", status=137)
    assert not sleepers(mark)


def test_credentials_that_appear_during_the_run_are_hidden(box, docker):
    box.write(box.home / ".config/plain", "shown\n")
    process = docker.start("echo; read -r go; cat ~/.config/plain ~/.config/gh/*", stdin=-1)
    process.stdout.readline()
    box.write(box.home / ".config/gh/hosts.yml", "made-up")
    output, errors = process.communicate("\n")
    assert output == "shown\n" and "hosts.yml: Permission denied" in errors


@pytest.mark.parametrize("closed, secret", [(".codex", ".codex/auth.json"), (".ssh", "key")])
def test_closing_a_directory_does_not_unhide_what_is_in_it(user, closed, secret):
    docker = Host(user, "docker")
    user.write(user.home / secret, "made-up")
    user.host("mkdir ~/.ssh; ln -s ../key ~/.ssh/id_test")
    docker.inside(f"chmod 0 ~/{closed}", status=0)
    reopen = f"chmod 700 ~/{closed}; cat ~/{secret}"
    assert f"{user.home / closed} is closed" in docker.inside(reopen, status=125).stderr
    assert user.host(reopen).stdout == "made-up"
    assert "Permission denied" in docker.inside(reopen, status=1).stderr


@pytest.mark.parametrize("flags", [["--stage", "one"], ["--name", "one"], ["--host-port", "1"],
                                   ["--publish", "8080"], ["--hide", "file"], ["--read", "file"]])
def test_what_it_cannot_enforce_is_refused(user, flags):
    user.write("file")
    assert flags[0] in Host(user, "docker").cli("--dry-run", *flags, status=125).stderr
    assert flags[0] in Host(user, "docker").inside("touch ran", *flags, status=125).stderr
    assert not (user.work / "ran").exists()


@pytest.mark.parametrize("name, flags, tier", [
    ("plain", [], "landlock"),
    ("plain", ["--allow-nested"], "namespaces"),
    ("docker", [], "landlock"),
    ("docker+landlock-2", ["--allow-nested"], "landlock"),
])
def test_one_sandbox_inside_another(box, name, flags, tier):
    if (name, LANDLOCK_LEVEL) == ("docker", 2):
        flags = ["--allow-nested"]
    if box.uid == 0:  # Mapping uid 0 takes a capability.
        tier = "landlock"
    repository(box)
    box.mkdir("inner")
    script = ("cd inner; linux-sandbox --approved -- sh -c "
              "'echo $LINUX_SANDBOX; touch ok ${TMPDIR:-/tmp}/ok && ! touch ../inner-made'; "
              "touch ../outer-made")
    assert Host(box, name).inside(script, *flags, status=0).stdout == f"linux-{tier}\n"
    assert [path.name for path in box.work.glob("*-made")] == ["outer-made"]


def test_a_dry_run_shows_the_tier_that_a_run_gets(box):
    plan = Host(box, "docker").cli("--dry-run", status=0).stdout
    assert "namespaces: none\n" in plan and "seccomp, Landlock\n" in plan
    assert " overlay " not in plan
    assert "namespaces: mount user" in box.cli("--dry-run", status=0).stdout


@pytest.mark.parametrize("spelling", ["/var", "//var", "/var/", "/./var"])
def test_no_spelling_of_a_wider_grant_uncovers_credentials(box, spelling):
    secret = box.write(box.home / ".ssh/id_test", "made-up")
    docker = Host(box, "docker")
    assert docker.inside(f"cat {secret}", "--read", spelling, status=1).stdout == ""
    assert docker.inside(f"cat {secret}", "--read", secret.parent, status=0).stdout == "made-up"
