"""Launching `true` with a realistic HOME and repository, beside bwrap and other peers."""

import json
import os
import shutil
import struct
import time
from pathlib import Path
from typing import Any

from fixtures import FILTER_ONLY, bare_bwrap, furnish, same_view_bwrap
from timing import interleaved, report

FILTER_FD = 9
ROUNDS = 600


def with_filter(account: Any, argv: list[str]) -> list[str]:
    """bwrap reads its filter from a descriptor, which each launch must find at its start."""
    allow_all = struct.pack("HBBI", 0x06, 0, 0, 0x7FFF0000)
    return [f"{FILTER_FD}<{account.write(account.top / 'filter', allow_all)}", *argv]


def configure(account: Any) -> None:
    account.write(account.home / ".config/linux-sandbox/config.toml",
                  'enforcement = "required"\nenv = ["CI=1"]\n')
    account.write(".libra/sandbox.toml", '[sandbox.network]\nmode = "denied"\n')
    # Without root there is no system's file, so a second repository's file stands in for it.
    account.write(account.top / ".libra/sandbox.toml", 'timeout = "2h"\n')


def supervisor_kib(account: Any, sandbox: str) -> int:
    process = account.start(sandbox, "--", "sh", "-c", "echo; exec sleep 60")
    process.stdout.readline()
    status = Path(f"/proc/{process.pid}/status").read_text()
    process.terminate()
    process.wait()
    return int(status.partition("VmHWM:")[2].split()[0])


def peers(account: Any) -> dict[str, list[str]]:
    settings = {"network": {"allowedDomains": [], "deniedDomains": []},
                "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}
    account.write(account.home / ".srt-settings.json", json.dumps(settings))
    # Codex covers a folder of its own wherever mountinfo says that /tmp is, which here is nowhere.
    for fields in map(str.split, Path("/proc/self/mountinfo").read_text().splitlines()):
        if fields[4] == "/tmp" and fields[3].startswith("/var/tmp/"):
            Path(fields[3], f"codex-daemon-{os.getuid()}").mkdir(parents=True, exist_ok=True)
    known: dict[str, list[str]] = {"codex": ["sandbox", "-P", ":workspace", "--"], "srt": []}
    return {name: [path, *args, "/bin/true"] for name, args in known.items()
            if (path := shutil.which(name))}


def main(account: Any) -> None:
    furnish(account)
    sandbox = str(Path(os.environ["SANDBOX_PREFIX"]) / "bin/linux-sandbox")
    ours = [sandbox, "--", "/bin/true"]
    bare = [*bare_bwrap(account), "/bin/true"]
    same = with_filter(account, [*same_view_bwrap(account, FILTER_FD), "/bin/true"])

    times = interleaved({"ours": ours, "bare": bare, "same": same, "true": ["/bin/true"]},
                        account.env, ROUNDS)
    report("/bin/true alone", times["true"], "ms")
    report("linux-sandbox", times["ours"], "ms")
    report("bwrap, the same view and a filter", times["same"], "ms")
    report("bwrap, its bare recipe", times["bare"], "ms")
    report("speed against the same view", times["same"] / times["ours"], "x", "2.7, at least 2.2")
    report("speed against the bare recipe", times["bare"] / times["ours"], "x", "2, at least 1.4")
    report("the supervisor's peak resident size", supervisor_kib(account, sandbox) / 1024, "MiB",
           "under 4")

    joined = [sandbox, "--name", "bench", "--", "/bin/true"]
    times = interleaved({"joined": joined, "bare": bare, "floor": [FILTER_ONLY, "/bin/true"]},
                        account.env)
    account.cli("stop", "bench", status=0)
    report("joining a named sandbox", times["joined"], "ms")
    report("speed against the bare recipe", times["bare"] / times["joined"], "x", "2.5")
    report("the same for a program that only loads the filter", times["bare"] / times["floor"], "x")

    environment = {**account.env, "PATH": os.environ["PATH"]}
    for name, argv in peers(account).items():
        times = interleaved({"ours": ours, name: argv}, environment, rounds=20)
        report(f"speed against {name} ({times[name]:.0f} ms)", times[name] / times["ours"], "x")

    configure(account)
    same = with_filter(account, [*same_view_bwrap(account, FILTER_FD), "/bin/true"])
    times = interleaved({"ours": ours, "bare": bare, "same": same}, account.env, ROUNDS)
    report("linux-sandbox with three configuration files", times["ours"], "ms")
    report("speed against the same view", times["same"] / times["ours"], "x", "at least 2.2")
    report("speed against the bare recipe", times["bare"] / times["ours"], "x", "at least 1.4")

    for index in range(100_000):
        os.link(account.work / f"src/file{index % 50}.c", account.work / f"link{index}")
    os.sync()
    time.sleep(1)
    times = interleaved({"ours": ours, "bare": bare}, account.env)
    report("the same, with 100,000 more files in the workspace", times["bare"] / times["ours"], "x")
