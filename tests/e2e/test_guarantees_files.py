"""What a command cannot do to files. Each refusal has a control in which the action succeeds."""

import ctypes
import os
import socket
import shutil
import threading

import pytest

from harness import SANDBOX, wait_for
from hosts import LANDLOCK_LEVEL
from trials import (GIT_INIT, UNJUDGED, Shell, after_mounting, refused, repository, with_submodule,
                    with_worktree, works)

CHANGES = ["echo x >>{0}/old", "touch {0}/new", "mkdir {0}/dir", "ln -s old {0}/link",
           "mkfifo {0}/fifo", "chmod 600 {0}/old", "touch -d 2001-01-01 {0}/old",
           "truncate -s 0 {0}/old", "mv {0}/old {0}/moved", "rm {0}/moved"]


def test_everything_else_is_read_only(box):
    outside = box.write(box.top / "outside/old", "kept").parent
    box.write(outside / "moved")
    for change in CHANGES:
        refused(box, change.format(outside))
    refused(box, f"ln {outside}/old linked")
    refused(box, f"ln -s {outside}/old link; echo x >link")
    refused(box, f"echo x >/proc/self/root{outside}/old")
    assert sorted(os.listdir(outside)) == ["moved", "old"]
    assert (outside / "old").read_text() == "kept"
    works(box, "; ".join(CHANGES).format(outside), "--write", outside)


def test_mounts_below_the_root_are_read_only_too(box):
    point = box.mkdir(box.top / "mounted")
    result = after_mounting(box, f"mount -t tmpfs none {point}", f"""
        linux-sandbox -- touch {point}/denied || true
        linux-sandbox --write {point} -- touch {point}/granted
        ls {point}""")
    assert result.stdout == "granted\n" and "Read-only file system" in result.stderr


@pytest.mark.skipif(LANDLOCK_LEVEL < 3, reason="Landlock knows truncation from Linux 6.2")
@pytest.mark.parametrize("call", ["truncate(path, 0)", "open(path, os.O_TRUNC)"])
def test_a_file_passed_for_reading_cannot_be_emptied(box, call):
    given = box.write(box.top / "given", "kept")
    empty = f"python3 -Sc 'import os, sys; path = sys.argv[1]; os.{call}'"
    with open(given) as reader:
        refused(box, f"{empty} /dev/stdin", stdin=reader)
        named = box.cli(*UNJUDGED, "--", "sh", "-c", f"{empty} $0", f"/dev/fd/{reader.fileno()}",
                        pass_fds=[reader.fileno()])
    assert "Permission denied" in named.stderr
    refused(box, f"{empty} {given}")
    assert given.read_text() == "kept"
    with open(given, "r+") as writer:
        works(box, f"{empty} /dev/stdin", stdin=writer)
    assert given.read_text() == ""


@pytest.mark.skipif(LANDLOCK_LEVEL < 3, reason="Landlock knows truncation from Linux 6.2")
@pytest.mark.parametrize("granted", [False, True])
def test_a_file_that_a_granted_socket_passes_cannot_be_emptied(box, granted):
    given, address = box.write(box.top / "given", "kept"), box.top / "socket"
    script = f"""import os, socket
link = socket.socket(socket.AF_UNIX); link.connect("{address}")
os.truncate("/proc/self/fd/%d" % socket.recv_fds(link, 1, 1)[1][0], 0)"""
    with socket.create_server(str(address), family=socket.AF_UNIX) as server, open(given) as reader:
        run = box.start(SANDBOX, *UNJUDGED, "--socket", box.own(address),
                        *["--write", given] * granted, "--", "python3", "-Sc", script)
        server.settimeout(20)
        with server.accept()[0] as link:
            socket.send_fds(link, [b"x"], [reader.fileno()])
        errors = run.communicate(timeout=20)[1]
    assert given.read_text() == ("" if granted else "kept")
    assert ("Permission denied" in errors) != granted


def test_a_fifo_of_the_host_takes_no_writes(box):
    fifo = box.mkdir(box.top / "outside") / "fifo"
    box.host(f"mkfifo {fifo}")
    refused(box, f"exec 3<>{fifo}")
    works(box, f"exec 3<>{fifo}", "--write", fifo.parent)


@pytest.mark.parametrize("guarded, change", [
    (".git/hooks", "echo x >.git/hooks/pre-commit"),
    (".git/config", "echo '#' >>.git/config"),
    (".git/modules/lib/sub/hooks", "echo x >.git/modules/lib/sub/hooks/pre-commit"),
    (".git/modules/lib/sub/config", "echo '#' >>.git/modules/lib/sub/config"),
    ("lib/sub/.git", "echo >>lib/sub/.git"),
    (".git/config.worktree", "echo '#' >>.git/config.worktree"),
    (".git/info/attributes", "echo '#' >>.git/info/attributes"),
    (".git/worktrees/linked/commondir", "echo >>.git/worktrees/linked/commondir"),
])
def test_gits_hooks_configuration_and_pointers_cannot_change(box, guarded, change):
    with_submodule(box)
    box.host("touch .git/config.worktree .git/info/attributes; git worktree add -q ../linked")
    refused(box, change)
    refused(box, f"mv {guarded} moved")
    refused(box, f"rm -r {guarded}")
    works(box, change, "--write", guarded)


@pytest.mark.parametrize("flags", [[], ["--stage", "many"]])
def test_hundreds_of_submodules_are_guarded_like_one(box, flags):
    repository(box)
    for n in range(100):
        box.write(f".git/modules/{n}/config", f"[core]\nworktree = ../../../part{n}\n")
        box.write(f".git/modules/{n}/hooks/pre-commit")
        box.write(f"part{n}/.git", f"gitdir: ../.git/modules/{n}\n")
    files = ".git/modules/*/config .git/modules/*/hooks/* part*/.git"
    count = f"for f in {files}; do echo 2>/dev/null >>$f && echo $f; done | wc -l"
    assert works(box, f"touch part7/new .git/modules/7/new; {count}", *flags) == "0\n"
    refused(box, "mv part7 moved", *flags)
    assert works(box, count, *flags, "--write", ".git/modules/7/hooks") == "1\n"


def test_a_worktree_can_commit_but_not_change_the_main_repositorys_hooks(box):
    main = with_worktree(box)
    works(box, "echo two >file; git commit -qam two")
    for path in (main / ".git/hooks/pre-commit", main / ".git/config", main / "file", ".git"):
        refused(box, f"echo >>{path}")
    works(box, f"echo >>{main}/.git/hooks/pre-commit", "--write", main / ".git/hooks")


@pytest.mark.parametrize("target", [".git", ".git/worktrees/real", ".git/modules/lib/sub"])
def test_a_pointer_that_is_not_answered_earns_no_grant(box, target):
    with_submodule(box)
    box.host("git worktree add -q ../real")
    forged = box.write(box.top / "forged/.git", f"gitdir: {box.work}/{target}\n").parent
    refused(box, f"touch {box.work}/{target}/new", cwd=forged)
    works(box, f"touch {box.work}/.git/new", cwd=box.top / "real")


def test_the_folder_of_an_agent_that_the_user_has_cannot_be_created(box):
    repository(box)
    box.mkdir(box.home / ".claude")
    plant = "mkdir -p .claude; echo {} >.claude/settings.json"
    refused(box, plant)
    refused(box, "rmdir .claude")
    refused(box, "mkdir other; mv -T other .claude")
    assert not (box.work / ".claude").exists()
    box.mkdir(".claude")
    works(box, plant, "--write", ".claude")


@pytest.mark.parametrize("name", ["commondir", "config.worktree"])
def test_a_planted_git_file_is_set_aside(box, name):
    repository(box)
    result = box.inside(f"echo planted >.git/{name}; echo kept >.git/other", "--approved", status=0)
    assert f".git/{name} may not be created" in result.stderr
    assert not (box.work / ".git" / name).exists() and (box.work / ".git/other").exists()
    assert [path.read_text() for path in box.work.glob(f".git/{name}.*")] == ["planted\n"]


def test_missing_hooks_cannot_be_created(box):
    repository(box)
    shutil.rmtree(box.work / ".git/hooks")
    refused(box, "mkdir -p .git/hooks; echo x >.git/hooks/pre-commit")
    works(box, "mkdir .git/other; echo x >.git/other/pre-commit")


def test_placeholders_neither_litter_nor_lapse(box):
    repository(box)
    box.mkdir(box.home / ".claude")
    first, second = Shell(box), Shell(box)
    assert box.host("git status --porcelain --ignored -uall").stdout == ""
    assert first.close() == ""
    works(box, "true")
    assert not second.succeeds("mkdir -p .claude && touch .claude/settings.json")
    assert second.succeeds("mkdir -p .other && touch .other/settings.json && rm -r .other")
    assert second.close() == ""
    assert sorted(os.listdir(box.work)) == [".git", "file"]


def test_a_guard_returns_when_the_host_replaces_the_file(box):
    repository(box)
    shell = Shell(box)
    for value in range(3):
        box.host(f"git config test.value {value}")
        wait_for(lambda: not shell.succeeds("test -w .git/config"), "the guard")
        assert shell.succeeds(f"test $(git config test.value) = {value} && test -w .git/HEAD")


@pytest.mark.parametrize("parent", [".git", ".git/modules", ".git/modules/lib", "lib", "lib/sub",
                                    "tools", "tools/git"])
def test_renaming_a_parent_sheds_no_guard(box, parent):
    with_submodule(box)
    box.host("mkdir -p tools/git/hooks free/inner; git config core.hooksPath tools/git/hooks")
    refused(box, f"mv {parent} moved")
    works(box, "mv free moved")


def test_files_move_freely_through_pinned_directories(box):
    with_submodule(box)
    works(box, "touch a; ln a lib/sub/b; ln a .git/c; "
               "perl -e 'rename(\"a\", \"lib/a\") or die'")


def test_a_guarded_symlink_protects_its_target_and_cannot_be_replaced(box):
    box.write("shared/settings.json")
    box.host("ln -s shared .claude")
    for change in ("echo x >.claude/settings.json", "echo x >shared/settings.json", "rm .claude",
                   "mv shared moved", "ln -sfn /tmp .claude"):
        refused(box, change)
    works(box, "echo x >.claude/settings.json", "--write", ".claude")


@pytest.mark.parametrize("at_first", ["mkdir .vscode", "ln -s settings .vscode"])
@pytest.mark.parametrize("then", ["ln -s settings .vscode", "mkdir .vscode"])
def test_a_guarded_name_holds_whatever_the_host_puts_there(box, at_first, then):
    box.host(f"mkdir settings; ln -s settings other; {at_first}")
    shell = Shell(box)
    box.host(f"rm -r .vscode; {then}")
    mounted = f"grep -c ' {box.work}/.vscode ' /proc/self/mountinfo"
    wait_for(lambda: shell.succeeds(f"test $({mounted}) -gt 0"), "the guard")
    for change in ("rm -r .vscode", "mv .vscode moved"):
        assert not shell.succeeds(change), change
    assert shell.succeeds("rm other")
    refused(box, "touch .vscode/new")


@pytest.mark.parametrize("name", [".claude", ".git", "secret"])
def test_so_does_a_placeholder_a_parent_or_a_hidden_file(box, name):
    repository(box)
    box.mkdir(box.home / ".claude")
    box.host("touch secret; mkdir settings; ln -s settings link; ln -s settings other")
    shell = Shell(box, "--hide", "secret")
    swap, exchange = ctypes.CDLL(None).renameat2, 2
    assert swap(-1, bytes(box.work / name), -1, bytes(box.work / "link"), exchange) == 0
    wait_for(lambda: shell.succeeds(f"grep -q ' {box.work}/{name} ' /proc/self/mountinfo"))
    assert not shell.succeeds(f"rm {name}") and shell.succeeds("rm other")


def test_a_symlink_that_the_command_plants_on_the_way_to_hooks_is_set_aside(box):
    repository(box)
    box.host("git config core.hooksPath tools/hooks")
    plant = "mkdir -p mine/hooks; ln -s mine other; ln -s mine tools; sleep 0.5"
    assert "tools may not be created" in box.inside(plant, status=0).stderr
    assert (box.work / "other").exists() and not (box.work / "tools").exists()


def test_a_pin_that_holds_gets_no_second_mount(box):
    repository(box)
    shell = Shell(box)
    box.host("git config test.value 1")
    wait_for(lambda: not shell.succeeds("test -w .git/config"), "the guard")
    assert shell.succeeds("sleep 0.1; ln file .git/linked") and not shell.succeeds("mv .git moved")


def test_symlinks_in_the_workspace_do_not_redirect_the_set_up(box):
    outside = box.mkdir(box.top / "outside")
    secret = box.write(box.home / ".ssh/id_test", "made up")
    box.mkdir(box.home / ".claude")
    box.host(f"{GIT_INIT}; rm -r .git/hooks; ln -s {outside}/hooks .git/hooks; "
             f"ln -s {outside}/claude .claude; ln -s {secret.parent} .vscode")
    assert works(box, f"ls {outside} .vscode/ | grep -v :").split() == []
    assert os.listdir(outside) == []
    assert works(box, "cat .vscode/id_test", "--read", secret.parent) == "made up"


def test_swapping_a_directory_for_a_symlink_during_set_up_grants_nothing(box):
    outside = box.mkdir(box.top / "outside")
    box.host(f"mkdir -p tools/hooks; ln -s {outside} link; {GIT_INIT}; "
             "git config core.hooksPath tools/hooks")
    box.mkdir(outside / "hooks")
    done = threading.Event()

    def swap():
        rename, exchange = ctypes.CDLL(None).renameat2, 2
        while not done.wait(0.0002):
            rename(-1, bytes(box.work / "tools"), -1, bytes(box.work / "link"), exchange)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        for _ in range(30):
            box.cli("--", "touch", outside / "new", outside / "hooks/new")
    finally:
        done.set()
        swapper.join()
    assert list(outside.rglob("new")) == []
    works(box, f"touch {outside}/new", "--write", outside)


@pytest.mark.parametrize("start, why", [("home", "your home directory"),
                                        (".", "above your home directory"),
                                        ("/", "the root directory")])
def test_the_writable_root_is_never_home_or_above(box, start, why):
    start = (box.top / start).resolve()
    target = box.home / "new"
    for flags, cwd in (([], start), (["--workspace", start], box.work)):
        result = box.cli(*flags, "--", "touch", target, cwd=cwd, status=1)
        assert f"is {why}, so it is read-only" in result.stderr
    assert box.cli("--write", box.home, "--", "touch", target, cwd=box.home, status=0).stderr == ""


def test_the_command_cannot_choose_the_writable_root(box):
    outside = box.mkdir(box.top / "outside")
    refused(box, f"cd {outside}; touch new")
    refused(box, f"touch {outside}/new", env={"PWD": outside})
    works(box, f"cd {outside}; touch new", "--workspace", outside)
