"""Staged writes: runs, patches, applying and discarding."""

import json
import os
import pty
import random
import shlex
import signal
import stat
import subprocess
import sys

import pytest

from harness import SANDBOX, wait_for

REPOSITORY = "git init -q -b main; echo one >a; echo two >b; git add .; git commit -qm first"
RENAME = "perl -e 'rename $ARGV[0], $ARGV[1] or die $!'"  # mv(1) would copy instead.


def staged(box, script, name="s", status=0, **options):
    return box.inside(script, "--stage", name, status=status, **options)


def stage(box, *args, status=0, **options):
    return box.cli("stage", *args, status=status, **options)


def upper(box):
    return box.home / ".local/state/linux-sandbox/stages/s/upper"


def plant(box, script):
    """Changes the stage from outside, as a run that had been granted more could have."""
    staged(box, "true")
    box.host(script, cwd=upper(box))


def start_paused(box, script):
    """Runs the script in the stage, and then waits for a line on its input."""
    run = box.start(SANDBOX, "--stage", "s", "--", "bash", "-ec", f"{script}; echo ready; read",
                    stdin=subprocess.PIPE)
    assert run.stdout.readline() == "ready\n", run.stderr.read()
    return run


def tree(top):
    """Each path's mode and content."""
    found = {}
    for directory, subdirectories, files in os.walk(top):
        for path in (os.path.join(directory, name) for name in subdirectories + files):
            mode, content = os.lstat(path).st_mode, None
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, top)] = (mode, content)
    return found


def as_git_sees(paths):
    return {path: (stat.S_IFMT(mode), mode & 0o100, content)
            for path, (mode, content) in paths.items() if content is not None}


def copy_of_workspace(box, name):
    box.host(f"cp -a . ../{name}")
    return box.top / name


def git_apply(box, directory, *options):
    box.host(f"set -o pipefail; linux-sandbox stage diff s | git apply {' '.join(options)}",
             cwd=directory)


def check_like_direct_run(box, *scripts):
    """The patch and the apply both give what the scripts give without a stage."""
    before = tree(box.work)
    direct, patched = copy_of_workspace(box, "direct"), copy_of_workspace(box, "patched")
    for script in scripts:
        box.host(script, cwd=direct)
        staged(box, script)
    assert tree(box.work) == before
    patch = stage(box, "diff", "s").stdout
    box.host("find . -mindepth 1 -type d -empty -delete", cwd=patched)  # Git knows of none.
    git_apply(box, patched, "--allow-empty")
    assert as_git_sees(tree(patched)) == as_git_sees(tree(direct))
    stage(box, "apply", "s")
    assert tree(box.work) == tree(direct)
    return patch


def refused(box, *paths, flags=()):
    before = tree(box.work)
    said = stage(box, "apply", "s", *flags, status=1).stderr
    assert [line.rsplit(": ", 1)[1] for line in said.splitlines()[:-1]] == list(paths), said
    assert tree(box.work) == before
    return said


def test_changes_stay_in_the_stage_until_applied(box):
    box.write("a", "old\n")
    assert staged(box, "echo new >a; echo more >b").stderr == ""
    assert tree(box.work) == {"a": (0o100644, b"old\n")}
    assert staged(box, "cat a b").stdout == "new\nmore\n"
    assert staged(box, "cat *", name="other").stdout == "old\n"
    assert stage(box, "list").stdout.split() == [
        "NAME", "STATE", "WORKSPACE", "other", "idle", str(box.work), "s", "idle", str(box.work)]
    assert "name one" in stage(box, "diff", status=1).stderr
    stage(box, "discard", "other")
    assert stage(box, "diff", "--stat").stdout == (
        " a | 2 +-\n b | 1 +\n 2 files changed, 2 insertions(+), 1 deletion(-)\n")
    applied = stage(box, "apply", "s", cwd="/")
    assert applied.stdout + applied.stderr == ""
    assert tree(box.work) == {"a": (0o100644, b"new\n"), "b": (0o100644, b"more\n")}
    assert (box.work / "b").stat().st_uid == box.uid
    assert stage(box, "list", "--json").stdout == "[]\n"
    assert os.listdir(upper(box).parents[1]) == []


def test_every_kind_of_change(box):
    box.write("binary", random.Random(1).randbytes(150_000))
    box.host("""seq 100 >edited; seq 200 300 >moved; seq 400 500 >reworked; echo x >gone
        echo '#!/bin/sh' >script; ln -s edited link; ln -s gone to-file; echo y >to-link
        mkdir -p tree/sub again to-file2 lib; echo z | tee tree/sub/f again/{old,same} >to-file2/f
        echo w >to-directory; echo lib >lib/f; printf 'a\\r\\nb' >crlf; : >empty""")
    first = r"""
        sed -i 's/^50$/fifty/' edited; mv moved 'moved here'; mv reworked lib/; rm gone empty
        echo 501 >>lib/reworked; chmod +x script; ln -sfn script link; printf '\0' >>binary
        rm to-file to-link; echo file >to-file; ln -s /etc/passwd to-link; printf '\r\nc' >>crlf"""
    second = r"""rm -r tree again to-file2 to-directory; mkdir again to-directory hollow
        echo z >again/same; echo 1 >to-file2; echo 2 >to-directory/f; mv lib library; : >blank
        mkfifo pipe; echo odd >$'new\nline \xff"\\'; printf '\0\1' >'-é b'; chmod 750 library"""
    patch = check_like_direct_run(box, first, second)
    assert "similarity index 100%\nrename from moved\nrename to moved here\n" in patch
    assert "rename from reworked\nrename to library/reworked\n" in patch
    assert "@@ -47,7 +47,7 @@\n 47\n 48\n 49\n-50\n+fifty\n 51\n 52\n 53\n" in patch
    assert "again/same" not in patch


@pytest.mark.parametrize("flags", [[], ["--explain"]])
def test_git_moves_a_directory(box, flags):
    box.host(f"mkdir -p src/sub; seq 9 >src/sub/f; {REPOSITORY}")
    script = "git mv src lib; git commit -qm moved; git status --short"
    moved = box.inside(script, "--stage", "s", *flags, status=0)
    assert moved.stdout + moved.stderr == "" and (box.work / "src/sub/f").exists()
    assert "rename from src/sub/f\nrename to lib/sub/f\n" in stage(box, "diff").stdout
    stage(box, "apply")
    assert box.host("git status --short; git ls-files").stdout == "a\nb\nlib/sub/f\n"


def test_directories_are_renamed_as_on_the_host(box):
    box.host("""mkdir -p a/shut b/hollow c d e full/in; echo 1 | tee a/shut/f c/f d/g e/h
        mkfifo a/p; ln -s /nowhere a/l; ln -s . here
        chmod 750 a; touch -d @9 a a/shut""")
    exchange = "import ctypes; assert not ctypes.CDLL(None).renameat2(-100, b'c', -100, b'd', 2)"
    script = f"""chmod 500 a/shut; {RENAME} here/a/ b/hollow
        (cd b; {RENAME} ../b/hollow "$PWD/../moved")
        {sys.executable} -Sc "{exchange}"; ! {RENAME} e full; test "$(stat -c%Y moved/shut)" = 9"""
    check_like_direct_run(box, script)


def test_a_directory_that_cannot_move_stays_whole(box):
    box.host("mkdir -p d/sub free; echo made-up >d/sub/key; echo 1 | tee d/f d/sub/g free/f")
    script = f"! {RENAME} d e; {RENAME} free moved; find . -type f | sort; cat d/sub/key || :"
    shown = box.inside(script, "--stage", "s", "--hide", "d/sub/key", status=0).stdout
    assert shown.split() == ["./d/f", "./d/sub/g", "./d/sub/key", "./moved/f"]


@pytest.mark.parametrize("directory", [".git", ".git/hooks", ".vscode"])
def test_a_rename_sheds_no_guard(box, directory):
    box.host("git init -q; mkdir .vscode free; touch .vscode/f free/f")
    staged(box, f"! {RENAME} {directory} moved; {RENAME} free gone")
    assert not (upper(box) / ".git/HEAD").exists()
    assert staged(box, "ls -A").stdout.split() == [".git", ".vscode", "gone"]


def test_a_rename_outlasts_a_kill(user):
    user.host("mkdir d; touch d/{1..3000}")
    run = user.start(SANDBOX, "--stage", "s", "--", "sh", "-c", f"{RENAME} d e; sleep 600")
    wait_for(lambda: list(upper(user).glob("[.e]*")), "the start of the move")
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    assert staged(user, "ls -A; ls * | wc -l").stdout in ("d\n3000\n", "e\n3000\n")


def test_a_named_sandbox_renames_directories(user):
    user.host("mkdir a b; touch a/f b/f")
    flags = ["--stage", "s", "--name", user.top.name]
    later = f"until test -e go; do sleep 0.01; done; {RENAME} b d; touch done"
    user.inside(f"{RENAME} a c; ({later}) &>/dev/null &", *flags, status=0)
    shown = user.inside("touch go; until test -e done; do sleep 0.01; done; echo */f", *flags,
                        "--timeout", "20s")
    user.cli("stop", user.top.name, status=0)
    assert shown.stdout == "c/f d/f\n"


def test_a_rename_that_gets_halfway_is_undone(user):
    if os.geteuid() != 0:
        pytest.skip("only root can make another user's file")
    user.host("mkdir -p d/sub; echo 1 | tee d/{a,z} d/sub/{a,foreign,z}; chmod 550 d/sub")
    os.chown(user.work / "d/sub/foreign", 0, 0)
    listing = "find . -printf '%p %m\\n' | sort"
    assert staged(user, f"! {RENAME} d e; {listing}").stdout == user.host(listing).stdout
    assert stage(user, "diff").stdout == ""


def test_a_directory_takes_the_place_of_a_moved_symlink(user):
    user.host("ln -s /nowhere a")
    check_like_direct_run(user, "mv a b; mkdir a; echo 1 >a/f")


def random_script(rng, count):
    """Operations on a few names, so that they often meet. Those that make no sense just fail."""
    def path():
        names = ["a", "b", "c d", "e\n\udcff"]
        return shlex.quote("/".join(rng.choices(names, k=rng.choice([1, 2, 2, 3]))))

    operations = [
        (5, lambda: f"mkdir -p {path()}"),
        (6, lambda: f"seq {rng.randrange(9)} {rng.randrange(40)} >{path()}"),
        (3, lambda: f"printf {rng.random()} >>{path()}"),
        (2, lambda: f"printf '\\0{rng.random()}' >{path()}"),
        (1, lambda: f"sed -i 2d {path()}"),
        (1, lambda: f": <>{path()}"),
        (2, lambda: f"rm -rf {path()}"),
        (1, lambda: f"rmdir {path()}"),
        (2, lambda: f"mv -T {path()} {path()}"),
        (3, lambda: f"{RENAME} {path()} {path()}"),
        (1, lambda: f"cp -aT {path()} copy && mv -T copy {path()}; rm -rf copy"),
        (1, lambda: f"ln -sfT /nonexistent/{rng.randrange(3)} {path()}"),
        (2, lambda: f"chmod {rng.choice(['700', '755', 'go-r', 'g+w'])} {path()}"),
    ]
    weights, makers = zip(*operations)
    return "".join(f"{{ {make()}; }} || :\n" for make in rng.choices(makers, weights, k=count))


@pytest.mark.parametrize("seed", range(int(os.environ.get("STAGE_SEEDS", 6))))
def test_random_operations_give_the_same_tree_as_without_a_stage(box, seed):
    rng = random.Random(f"{seed} {box.uid == 0}")
    box.host(random_script(rng, 60))
    check_like_direct_run(box, *(random_script(rng, 25) for _ in range(3)))


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_binary_patch_applies_in_a_repository_and_in_reverse(user, object_format):
    user.host(f"git init -q --object-format={object_format}; printf 'a\\0' >f")
    staged(user, "printf 'b\\0' >f")
    user.write("../patch", stage(user, "diff").stdout)
    assert user.host("git apply ../patch; cat f; git apply -R ../patch; cat f").stdout == "b\0a\0"


def test_a_binary_patch_has_the_format_of_a_worktrees_repository(user):
    user.host("""git init -q --object-format=sha256 ../main; cd ../main; printf 'a\\0' >f
        git add f; git commit -qm first; git worktree add -q ../work""")
    staged(user, "printf b >>f")
    git_apply(user, user.work)
    assert (user.work / "f").read_text() == "a\0b"


def test_a_patch_applies_below_the_top_of_a_repository(user):
    user.host("git init -q; mkdir d; echo 0 >d/f")
    staged(user, "echo s >f", cwd=user.work / "d")
    git_apply(user, user.work / "d")
    assert (user.work / "d/f").read_text() == "s\n"


def test_a_terminal_gets_no_control_characters(user):
    staged(user, r"printf '\033]0;x\a\tok\r\n' >$'\033[2J'; printf '\0' >binary")
    assert "\033]0;x" in stage(user, "diff").stdout
    for flags, expected in ([], b"+\\x1b]0;x\\x07\tok\\r"), (["--stat"], b"\\x1b[2J"):
        ours, theirs = pty.openpty()
        stage(user, "diff", *flags, stdout=theirs)
        os.write(theirs, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        assert expected in shown and b"\033" not in shown and b"literal" not in shown


def test_diff_names_what_a_patch_cannot_hold(user):
    user.write("f")
    staged(user, "chmod 600 f; mkdir hollow; mkfifo pipe")
    shown = stage(user, "diff")
    assert shown.stdout == "" and "the new mode of f, and 2 more" in shown.stderr


def test_a_huge_sparse_file_is_applied_but_not_printed(user):
    staged(user, "truncate -s 8G huge; echo end >>huge; echo x >small")
    shown = stage(user, "diff", status=1)
    assert "+x\n" in shown.stdout and "leaves out huge" in shown.stderr
    assert "Bin 0 -> 8589934596 bytes" in stage(user, "diff", "--stat").stdout
    stage(user, "apply")
    assert user.host("tail -c4 huge").stdout == "end\n"
    assert (user.work / "huge").stat().st_blocks < 1000


def test_modes_that_lock_the_owner_out(box):
    box.host("mkdir -p shut old/sub; echo 1 >shut/f; echo 2 >old/sub/f; chmod 500 old/sub shut")
    script = """chmod 700 shut old/sub; rm -r old; echo 3 >shut/f; mkdir -p new/sub
        echo 4 >new/sub/f; chmod 0 shut/f shut new/sub/f new/sub new"""
    staged(box, script)
    staged(box, "true")
    assert "+3\n" in stage(box, "diff").stdout and "+4\n" in stage(box, "diff").stdout
    staged(box, script, name="other")
    stage(box, "discard", "other")
    stage(box, "apply")
    shown = box.host("""for p in shut shut/f new new/sub new/sub/f; do stat -c%a $p; chmod 700 $p
        done; cat shut/f new/sub/f; ls""").stdout
    assert shown.split() == ["0"] * 5 + ["3", "4", "new", "shut"]


def test_metadata_of_applied_files(box):
    box.host("echo 1 >old; touch -d 2001-01-01 old")
    os.setxattr(box.work / "old", "user.note", b"kept")
    staged(box, "echo 2 >old; echo 3 >new; chmod 6755 new; touch -d @1000 old new")
    stage(box, "apply")
    old, new = box.work / "old", box.work / "new"
    assert os.listxattr(old) == ["user.note"] and old.stat().st_mtime > 1000
    assert (new.stat().st_mode, new.stat().st_mtime) == (0o100755, 1000)


CONFLICTS = {
    "both edit": ("echo s >f", "echo h >f", "f"),
    "same size and time": ("echo s >f", "cp -p f ../t; echo h >f; touch -r ../t f", "f"),
    "host removes": ("echo s >>f", "rm f", "f"),
    "host sets the mode": ("echo s >f", "chmod +x f", "f"),
    "stage removes": ("rm f", "echo h >f", "f"),
    "both create": ("echo s >new", "echo h >new", "new"),
    "host adds to a removed directory": ("rm -r d", "echo h >d/new", "d/new"),
    "host edits in a replaced directory": ("rm -r d; mkdir d", "echo h >d/f", "d/f"),
    "host swaps a directory": ("echo s >d/f", "mv d ../gone; mv e d", "d/f"),
    "host removes the directory": ("echo s >d/new", "rm -r d", "d"),
}


@pytest.mark.parametrize("when", ["after the run", "during the run", "after a kill"])
def test_apply_refuses_where_the_host_changed_too(box, when):
    def everywhere(scripts):
        return "; ".join(f"(cd {n}; {script})" for n, script in zip("ABCDEFGHIJ", scripts))

    in_stage, on_host, paths = zip(*CONFLICTS.values())
    box.host("mkdir -p {A..J}/{d,e}; echo 0 | tee {A..J}/{f,d/f}; echo 1 | tee {A..J}/e/f")
    run = start_paused(box, everywhere(in_stage) + "; echo s >free")
    if when == "after a kill":
        run.kill()
    if when != "during the run":
        run.communicate("\n")
    box.host(everywhere(script.replace("../", "../../") for script in on_host))
    if when == "during the run":
        run.communicate("\n")
    staged(box, "true")
    assert "undoes that: A/f" in stage(box, "diff").stderr
    expected = [f"{n}/{path}" for n, path in zip("ABCDEFGHIJ", paths)]
    refused(box, *expected)
    stage(box, "discard", "s", "A/f", "H/d/f")
    refused(box, *(path for path in expected if path[0] not in "AH"))
    stage(box, "apply", "--force")
    assert box.host("cat A/f B/f H/d/f J/d/new free; ls G").stdout.split() == [*"hshss", "e", "f"]


def test_host_changes_that_are_no_conflict(box):
    box.host("mkdir d; for f in opened touched same later d/f d/other; do echo 0 >$f; done")
    staged(box, ": <>opened; for f in touched same d/f; do echo s >$f; done")
    box.host("""for f in opened later d/other d/new; do echo h >$f; done
        cp touched t; mv t touched; echo s >same; chmod 700 d .""")
    staged(box, "echo s >>later")
    stage(box, "apply")
    assert box.host("cat opened touched same later d/*; stat -c%a d .").stdout.split() == [
        *"hsshsshh", "700", "700"]


def test_a_killed_run_keeps_its_changes(box):
    box.write("f", "0")
    run = start_paused(box, "echo s >f")
    run.kill()
    run.communicate()
    box.write("other", "h")
    stage(box, "apply")
    assert box.host("cat f other").stdout == "s\nh"


def test_apply_follows_no_link(box):
    outside = box.write(box.top / "outside/f", "outside").parent
    box.host("mkdir swapped; echo 0 >swapped/f; ln -s ../outside link; ln -s ../outside/f file")
    staged(box, "echo s >swapped/f; rm link file; mkdir link; echo s | tee link/f >file")
    box.host("rm -r swapped; ln -s ../outside swapped")
    refused(box, "swapped")
    stage(box, "apply", "--force")
    assert tree(outside) == {"f": (0o100644, b"outside")}
    assert box.host("cat swapped/f link/f file").stdout == "s\ns\ns\n"


@pytest.mark.parametrize("script, paths", [
    ("mkdir -p .git/hooks; echo x >.git/hooks/pre-commit", [".git/hooks/pre-commit"]),
    ("mkdir -p .git; echo x >.git/config", [".git/config"]),
    ("rm -rf .git; mknod .git c 0 0",
     [".git/HEAD", ".git/config", ".git/hooks", ".git/objects", ".git/refs"]),
    ("mkdir -p .vscode; echo x >.vscode/tasks.json", [".vscode"]),
    ("echo x >.mcp.json", [".mcp.json"]),
    ("mkdir -p deep/er/.git; echo x >deep/er/.git/config", ["deep/er/.git/config"]),
])
def test_apply_never_touches_a_guarded_path(box, script, paths):
    box.host("git init -q; git init -q deep/er")
    plant(box, f"{script}; echo s >free")
    assert "guarded" in refused(box, *paths, flags=["--force"])
    stage(box, "discard", "s", paths[0].split("/")[0])
    stage(box, "apply")
    assert (box.work / "free").exists()


def test_apply_does_not_destroy_the_repository(box):
    box.host(f"{REPOSITORY}; git clone -q . vendored")
    staged(box, "rm -rf vendored .git || :")
    assert "writes 0 files and removes" in stage(box, "diff").stderr
    refused(box, ".git/HEAD", ".git/objects", ".git/refs")
    stage(box, "discard", "s", ".git")
    stage(box, "apply")
    assert box.host("git log --format=%s; ls").stdout == "first\na\nb\n"


def test_mount_points_are_no_change(box):
    box.mkdir(box.home / ".claude")
    box.write("f")
    plant(box, "mkdir -p .claude .vscode")
    box.host("mkdir -m 700 .vscode")
    shown = stage(box, "diff")
    assert shown.stdout + shown.stderr == ""
    stage(box, "apply")
    assert tree(box.work) == {"f": (0o100644, b""), ".vscode": (0o40700, None)}


def test_a_commit_is_applied_and_a_patch_holds_its_files(box):
    box.host(REPOSITORY)
    other = copy_of_workspace(box, "other")
    staged(box, "echo three >a; git commit -qam second")
    assert box.host("git log --format=%s; touch b; git status --short").stdout == "first\n"
    assert "no patch can hold .git" in stage(box, "diff").stderr
    git_apply(box, other)
    assert (other / "a").read_text() == "three\n"
    stage(box, "apply")
    assert box.host("git log --format=%s; git status --short; git fsck").stdout == "second\nfirst\n"


@pytest.mark.parametrize("index_version", [2, 4])
def test_git_status_is_no_change(user, index_version):
    user.host(f"{REPOSITORY}; git update-index --index-version {index_version}; touch -d @9 a")
    before = user.host("cksum .git/index").stdout
    assert staged(user, "git status --short; echo s >b; cksum .git/index").stdout != before
    user.host("echo h >a; git commit -qam second")
    assert staged(user, "git status --short").stdout == " M b\n"
    assert stage(user, "diff").stderr == ""
    stage(user, "apply")
    assert user.host("git status --short").stdout == " M b\n"


def test_commits_on_both_sides_conflict(user):
    user.host(REPOSITORY)
    staged(user, "echo s >a; git commit -qam staged")
    user.host("echo h >b; git commit -qam host")
    assert ".git/refs/heads/main" in stage(user, "apply", status=1).stderr
    stage(user, "discard", "s", ".git")
    stage(user, "apply")
    assert user.host("git status --short").stdout == " M a\n"


@pytest.mark.parametrize("place", [".", "deep/er"])
def test_a_new_repository_arrives_with_inert_hooks_and_configuration(box, place):
    staged(box, f"""mkdir -p {place}; cd {place}; {REPOSITORY}; git config alias.hello '!echo hi'
        printf '#!/bin/sh\\ntouch hooked' >.git/hooks/post-commit; chmod +x .git/hooks/post-c*""")
    said = stage(box, "apply").stderr
    assert ".git/config.staged" in said and ".git/hooks.staged" in said
    probe = "git commit -qm more --allow-empty; git hello || :; git status --short"
    assert box.host(probe, cwd=box.work / place).stdout == ""
    rename = "mv .git/config{.staged,}; mv .git/hooks{.staged,}"
    assert box.host(f"{rename}; {probe}", cwd=box.work / place).stdout == "hi\n?? hooked\n"


@pytest.mark.parametrize("call, count", [
    ("unlinkat", 3), ("mkdirat", 1), ("sendfile", 2), ("renameat,renameat2", 4), ("fchmod", 5)])
def test_an_interrupted_apply_can_be_run_again(box, call, count):
    box.host("mkdir -p a/sub; echo 1 | tee a/sub/f b c >d; ln d e")
    script = "rm -r a b d e; echo 2 >a; mkdir -p b/sub; echo 3 | tee b/sub/f >c; chmod 550 b/sub"
    direct = copy_of_workspace(box, "direct")
    box.host(script, cwd=direct)
    staged(box, script)
    box.run("strace", "-o/dev/null", f"-einject={call}:signal=KILL:when={count}", SANDBOX,
            "stage", "apply", status=-9)
    assert tree(box.work) != tree(direct)
    assert json.loads(stage(box, "list", "--json").stdout)[0]["state"] == "interrupted"
    assert "partly applied" in staged(box, "true", status=125).stderr
    stage(box, "apply")
    assert tree(box.work) == tree(direct)


def test_runs_on_one_stage_take_turns(box):
    runs = [box.start(SANDBOX, "--stage", "s", "--", "sh", "-c", f"echo {n} >>f") for n in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    assert staged(box, "sort f").stdout == "0\n1\n2\n"


def test_a_stage_in_use_can_only_be_read(user):
    run = start_paused(user, "echo s >f")
    others = [user.start(SANDBOX, *args) for args in
              (["--stage", "s", "--", "true"], ["stage", "apply"], ["stage", "discard"])]
    assert "+s\n" in stage(user, "diff").stdout
    wait_for(lambda: "in-use" in stage(user, "list").stdout)
    assert [other.wait() for other in others] == [125, 1, 1]
    assert all("in use" in other.stderr.read() for other in others)
    run.communicate("\n")
    stage(user, "apply")


def test_a_sandbox_cannot_reach_the_stages(box):
    staged(box, "echo s >f")
    box.host(f"cat {upper(box)}/f")
    assert box.inside(f"cat {upper(box)}/f").returncode == 1


def test_bad_requests(user):
    staged(user, "mkdir d; echo s >d/f")
    for name in "../x", ".x", "a b", "x" * 65:
        assert "cannot name a stage" in staged(user, "true", name=name, status=125).stderr
        assert "cannot name a stage" in stage(user, "discard", name, status=1).stderr
    assert "no stage named t" in stage(user, "apply", "t", status=1).stderr
    assert "unexpected argument" in stage(user, "apply", "s", "t", status=125).stderr
    assert f"no change to {user.work}/d/g" in stage(user, "discard", "s", "d/g", status=1).stderr
    for path in ".", "../home", "/":
        assert "not below the workspace" in stage(user, "discard", "s", path, status=1).stderr
    other = user.mkdir(user.top / "other")
    assert "belongs to the workspace" in staged(user, "true", cwd=other, status=125).stderr
    assert "has no stage" in stage(user, "discard", cwd=other, status=1).stderr
    inside = {"XDG_STATE_HOME": user.work / "state"}
    assert "overlaps" in staged(user, "true", env=inside, status=125).stderr

    os.truncate(upper(user).parent / "baseline", 30)
    assert "damaged" in stage(user, "apply", status=1).stderr
    user.work.rmdir()
    assert "orphaned" in stage(user, "list", cwd="/").stdout
    stage(user, "discard", "s", cwd="/")
    assert stage(user, "list", cwd="/").stdout == ""


def test_a_run_without_an_overlay_is_refused(box):
    result = box.run("bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns", SANDBOX,
                     "--stage", "s", "--", "touch", "f", status=125)
    assert "stage" in result.stderr and tree(box.work) == {}
