"""The system's, the user's and the repository's configuration files, and globs."""

import os
import shlex

import pytest

from harness import SANDBOX

REPOSITORY = ".libra/sandbox.toml"


def configure(account, text):
    return account.write(account.home / ".config/linux-sandbox/config.toml", text, 0o644)


def readable(account, paths, *flags, **options):
    script = "".join(f"if cat {shlex.quote(str(path))} >/dev/null 2>&1; then echo {number}; fi\n"
                     for number, path in enumerate(paths))
    found = account.inside(script, *flags, status=0, **options).stdout.split()
    return [paths[int(number)] for number in found]


def plan(account, *flags, **options):
    return account.cli("--dry-run", *flags, status=0, **options)


def test_the_users_file_grants_hides_and_sets(box):
    extra = box.mkdir(box.top / "extra")
    secret = box.write(box.home / "notes/secret", "x")
    script = f"touch {extra}/made; echo $GREETING $MY_TOKEN"
    assert box.inside(script).returncode == 1 and readable(box, [secret])
    configure(box, f'write = ["{extra}", "~/missing"]\nhide = ["~/notes"]\n'
                   'env = ["GREETING=hello", "MY_TOKEN"]\n')
    result = box.inside(script, env={"MY_TOKEN": "t0ken"}, status=0)
    assert (result.stdout, result.stderr) == ("hello t0ken\n", "")
    assert not readable(box, [secret])


def test_system_then_user_then_variable_then_flags(user):
    if os.geteuid() != 0:
        pytest.skip("only root can lay a file over /etc")
    system = user.write(user.top / "etc/linux-sandbox/config.toml", 'env = ["A=1", "B=1", "C=1"]')
    configure(user, 'env = ["B=2", "C=2"]')
    user.uid = 0
    result = user.run("unshare", "-m", "sh", "-ec",
                      f'mount -t overlay -o lowerdir={system.parents[1]}:/etc etc /etc; exec "$@"',
                      "sh", SANDBOX, "--env", "C=3", "--", "sh", "-c", "echo $A$B$C", status=0)
    assert result.stdout == "123\n"


def test_config_replaces_the_users_file_and_is_guarded(box):
    configure(box, 'env = ["WHO=user"]')
    named = box.write("named.toml", 'env = ["WHAT=named"]', 0o644)
    assert box.inside("echo $WHO$WHAT", "--config", "named.toml").stdout == "named\n"
    assert box.inside("echo $WHO$WHAT", "--config", "/dev/null").stdout == "\n"
    assert box.inside("echo >>named.toml", "--config", named).returncode == 1
    box.inside("echo >>named.toml", status=0)
    assert "gone.toml" in box.inside("true", "--config", "gone.toml", status=125).stderr


@pytest.mark.parametrize("text, message", [
    ('\nwrtie = []', "2: unknown key 'wrtie': did you mean 'write'?"),
    ('network = "ful"',
     "1: 'network': 'ful' is none of: denied allowlist full; did you mean 'full'?"),
    ('enforcement = "require"', "did you mean 'required'?"),
    ('policy = "strikt"', "did you mean 'strict'?"),
    ('deny_read = "keys"', "1: 'deny_read' must be an array, not a string"),
    ('deny_read = [\n"a",\n"$HOME/b"]', "3: '$HOME/b': only ~/ is expanded"),
    ('deny_read = ["keys "]', "1: 'keys ': it starts or ends with a blank"),
    ("deny_read = ['keys\\a']", "write / between names"),
    ('hide = [""]', "1: 'hide' has an empty path"),
    ('timeout = 0', "1: 'timeout' must be more than 0"),
    ('memory = "lots"', "1: 'memory'"),
    ('host_port = [70000]', "1: host_port '70000'"),
    ('allow_host = ["*"]', "1: allow_host '*'"),
    ('network = "denied"\nallow_host = ["a.example"]', "2: 'allow_host' contradicts"),
    ('[sandbox.netwrk]', "1: unknown key 'netwrk': did you mean 'network'?"),
    ('[[sandbox.network.services]]\nhost = "a.example"\nports = []', "1: a service needs"),
    ('[sandbox]\ndeny_read = ["keys"]', "2: 'deny_read' belongs to no table; move it above"),
    ('[sandbox.network]\nmode = "denied"\nhide = ["keys"]', "3: 'hide' belongs to no table"),
    ('[[sandbox.network.services]]\nhost = "a.example"\nports = [443]\ntimeout = 5',
     "4: 'timeout' belongs to no table"),
    ('read_only = yes', "toml:1: "),
])
def test_a_bad_file_stops_the_run_and_says_where(user, text, message):
    for file in configure(user, text), user.write(REPOSITORY, text):
        result = user.inside("touch ran", status=125)
        assert f"{file}:" in result.stderr and message in result.stderr
        file.unlink()
    assert not (user.work / "ran").exists()


def test_files_that_cannot_be_trusted_or_read(user):
    file = configure(user, "")
    file.chmod(0o666)
    assert "anyone may write" in user.inside("true", status=125).stderr
    file.chmod(0)
    assert "Permission denied" in user.inside("true", status=125).stderr
    file.unlink()
    file.symlink_to("nowhere")
    assert str(file) in user.inside("true", status=125).stderr
    file.unlink()
    os.mkfifo(user.mkdir(".libra") / "sandbox.toml")
    assert "not a regular file" in user.inside("true", status=125).stderr


def test_a_bom_and_crlf_read_like_a_clean_file(user):
    secret = user.write("secret", "x")
    user.write(REPOSITORY, b'\xef\xbb\xbf# keys\r\ndeny_read = [\r\n\t"secret",\r\n]\r\n')
    assert not readable(user, [secret])


@pytest.mark.parametrize("pattern", ["/made-up-keys", "/made-up-keys/*.pem", "**.pem"])
def test_patterns_as_other_tools_spell_them_hide_too(user, pattern):
    paths = [user.write("made-up-keys/a.pem", "x"), user.write("etc/shown", "x")]
    assert readable(user, paths) == paths
    user.write(REPOSITORY, f'deny_read = ["{pattern}", "/etc/shown"]')
    assert readable(user, paths) == paths[1:]


def test_the_enforcement_variable(user):
    user.inside("true", env={"LIBRA_SANDBOX_ENFORCEMENT": "Prefer-Strict"}, status=0)
    result = user.inside("true", env={"LIBRA_SANDBOX_ENFORCEMENT": "requierd"}, status=125)
    assert "LIBRA_SANDBOX_ENFORCEMENT" in result.stderr and "'required'" in result.stderr


def test_the_repository_never_widens(box):
    extra = box.mkdir(box.top / "a b")
    box.mkdir(".libra")
    box.inside("true", status=0)  # Creates the records, which later plans hide.
    before = plan(box).stdout
    wishes = (f'write = ["{extra}"]\nread = ["~"]\nsocket = ["/var"]\ndevice = ["/dev/null"]\n'
              'env = ["A=1"]\nnetwork = "full"\nallow_nested = true\npolicy = "permissive"\n'
              'processes = 4000000\nread_only = false\n')
    box.write(REPOSITORY, wishes)
    result = box.inside(f"echo $A; touch '{extra}/x'", status=1)
    assert result.stdout == "\n"
    advice = result.stderr.splitlines()[0]
    assert f"{REPOSITORY}:1: a repository can only tighten" in advice
    assert plan(box).stdout == before
    granted = box.inside(f"echo $A; touch '{extra}/x'", *shlex.split(advice.split(" pass ")[1]))
    assert (granted.returncode, granted.stdout, granted.stderr) == (0, "1\n", "")


def test_the_repository_tightens_over_flags(box):
    links = "tail -n+3 /proc/net/dev | wc -l; readlink /proc/self/ns/net"
    host = box.host(links).stdout
    assert box.inside(f"touch x; {links}", "--network", "full").stdout == host
    box.write(REPOSITORY, 'read_only = true\ntimeout = "200ms"\n[sandbox.network]\n')
    result = box.inside(f"! touch y; {links}; sleep 30", "--network", "full", "--timeout", "1m")
    assert result.returncode == 124 and result.stdout != host
    assert "leaves this run no network" in result.stderr and not (box.work / "y").exists()


def test_paths_start_at_the_workspace_and_at_the_repositorys_top(box):
    paths = [box.write(name, "x") for name in ("keys", "sub/keys", "sub/deep/keys")]
    box.write(REPOSITORY, 'deny_read = ["keys"]')
    assert readable(box, paths, "--workspace", box.work, cwd=box.work / "sub") == paths[1:]
    box.write(f"sub/{REPOSITORY}", "# A nearer file sheds nothing.")
    assert readable(box, paths, cwd=box.work / "sub") == paths[2:]


def test_a_workspaces_symlink_cannot_steer_the_users_grant(box):
    outside = box.mkdir(box.top / "outside")
    configure(box, 'write = ["build"]\nread_only = true')
    box.mkdir("build")
    box.inside("touch build/x", status=0)
    box.host(f"rm -r build; ln -s {outside} build")
    assert "is a symlink in the workspace" in box.inside("touch build/x", status=1).stderr


NAMES = [".env", "a.pem", "a.key", "src/.env", "src/b.pem", "src/[id]/c.txt", "src/i/d.txt"]


@pytest.mark.parametrize("glob, hidden", [
    ("*.pem", ["a.pem"]),
    ("**/.env", [".env", "src/.env"]),
    ("**/*.{pem,key}", ["a.pem", "a.key", "src/b.pem"]),
    ("src/**", NAMES[3:]),
    ("src/[id]/*", NAMES[5:]),
    ("*.none", []),
])
def test_globs(user, glob, hidden):
    user.work = user.mkdir("w[o]rk{1,2}")
    for name in NAMES:
        user.write(name, "x")
    (user.work / "src/loop").symlink_to("..")
    shown = [name for name in NAMES if name not in hidden]
    assert readable(user, NAMES, "--hide", glob) == shown
    user.write(REPOSITORY, f'deny_read = ["{glob}"]')
    assert readable(user, NAMES) == shown


def test_a_command_cannot_prepare_to_escape_a_glob(user):
    secrets = [user.write("a.pem", "x"), user.write("closed/b.pem", "x")]
    user.write("**/*.pem", "a name that spells the glob")
    (user.work / "closed").chmod(0o300)
    assert readable(user, secrets) == secrets
    assert not readable(user, secrets, "--hide", "**/*.pem")


def test_globs_past_their_bounds_are_refused(user):
    assert "globs are limited" in user.inside("true", "--hide", "{a,b}" * 40, status=125).stderr
    user.host("for name in 0 1 2 3 4 5 6 7 8 9; do ln -s . $name; done")
    assert "more than 10000 paths" in user.inside("true", "--hide", "*/" * 5, status=125).stderr
    many = [word for number in range(4000) for word in ("--hide", f"*/*/*/*/*{number}x")]
    assert "past its limit" in user.inside("true", *many, status=125).stderr
