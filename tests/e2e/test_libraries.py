"""A host that lacks a library which is loaded on demand."""

import re

import pytest

from journals import event, plant
from test_hook import tool_call


def without(account, library, *args, **options):
    """Runs linux-sandbox in a mount namespace of its own, where the library's files are empty."""
    paths = re.findall(rf"=> (.*/{library}\.so\.\d+)$", account.host("ldconfig -p").stdout, re.M)
    script = "".join(f"mount --bind /dev/null {path}; " for path in paths)
    return account.run("unshare", "-rm", "bash", "-ec", script + 'linux-sandbox "$@"', "bash",
                       *args, **options)


@pytest.mark.parametrize("library, args", [
    ("libcjson", ["events"]), ("libcjson", ["audit", "log"]), ("libcjson", ["hook", "claude"]),
    ("libcjson", ["hook", "install", "claude"]),
    ("libcjson", ["--trace-context", "{}", "--", "echo", "ran"]), ("libsqlite3", ["events"]),
])
def test_a_missing_library_is_named(user, library, args):
    plant(user, [event()])
    without(user, library, "audit", "check", "--action", "ls", status=0)
    call = tool_call(user, "claude", "ls")
    done = without(user, library, *args, input=call)
    assert done.returncode != 0 and done.stdout == ""
    assert re.fullmatch(rf".*cannot load .*{library}\.so.*\n", done.stderr)
    assert user.cli(*args, input=call, status=0).stdout


@pytest.mark.parametrize("library", ["libcjson", "libsqlite3"])
def test_a_plain_run_needs_neither(user, library):
    done = without(user, library, "--", "echo", "ran", status=0)
    assert done.stdout == "ran\n" and library not in done.stderr
