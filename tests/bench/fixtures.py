"""A realistic account, and bwrap's command lines for comparison."""

import re
from pathlib import Path
from typing import Any

BUILT = Path(__file__).resolve().parents[2] / "build/release/tests/bench"
FILTER_ONLY = str(BUILT / "filter_only")
BWRAP = "/usr/bin/bwrap"
BARE_RECIPE = ["--unshare-all", "--die-with-parent", "--new-session", "--ro-bind", "/", "/",
               "--dev", "/dev", "--proc", "/proc", "--bind", ".", "."]


def bare_bwrap(account: Any) -> list[str]:
    return [BWRAP, *(str(account.work) if word == "." else word for word in BARE_RECIPE)]


def furnish(account: Any) -> None:
    """Credentials, caches and an agent in HOME, a configuration, and a repository with files."""
    for name in [".ssh/id_ed25519", ".aws/credentials", ".gnupg/pubring.kbx", ".netrc",
                 ".config/gh/hosts.yml", ".claude/.credentials.json", ".cache/pip/selfcheck",
                 ".npm/_cacache/index"]:
        account.write(account.home / name, "made up\n")
    account.write(account.home / ".gitconfig", "[user]\n\tname = test\n[pull]\n\trebase = true\n")
    for index in range(50):
        account.write(f"src/file{index}.c", "int x;\n")
    account.host("git init -q && git add . && git commit -qm first")


def same_view_bwrap(account: Any, filter_fd: int) -> list[str]:
    """bwrap's options for the mounts that --dry-run lists, and a filter."""
    argv = [BWRAP, "--unshare-all", "--die-with-parent", "--new-session",
            "--seccomp", str(filter_fd)]
    account.cli("--", "true", status=0)
    empty = str(account.mkdir(account.top / "placeholder"))
    plan = account.cli("--dry-run", status=0).stdout
    for action, path, reason in re.findall(r"^  (\w+) +(/\S*) +(.*)$", plan, re.MULTILINE):
        source = reason.partition("; from ")[2] or path
        hidden = ["--tmpfs", path, "--remount-ro", path] if (account.work / path).is_dir() else \
            ["--ro-bind", "/dev/null", path]
        argv += {
            "read": ["--ro-bind", path, path],
            "guard": ["--ro-bind", path, path],
            "write": ["--bind", source, path],
            "dev": ["--dev", path],
            "proc": ["--proc", path],
            "tmpfs": ["--tmpfs", path],
            # bwrap would leave its mount point behind, so it gets one outside the workspace.
            "placeholder": ["--ro-bind", empty, empty],
            "pin": ["--bind", path, path],
            "seal": ["--remount-ro", path],
            "overlay": ["--overlay-src", path, "--tmp-overlay", path],
            "hide": hidden,
        }.get(action, [])
    return argv
