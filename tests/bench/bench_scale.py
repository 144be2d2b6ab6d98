"""Many launches, many mounts, many submodules, and real work inside."""

import ctypes
import os
import time
from pathlib import Path
from statistics import median
from typing import Any

from fixtures import FILTER_ONLY, bare_bwrap, furnish
from timing import interleaved, report, sample

SANDBOX = str(Path(os.environ["SANDBOX_PREFIX"]) / "bin/linux-sandbox")
OURS = [SANDBOX, "--", "/bin/true"]


def launches_per_second(account: Any, argv: list[str], total: int = 2000) -> float:
    start = time.perf_counter()
    for number in range(total + 16):
        if number >= 16 and os.wait()[1] != 0:
            raise RuntimeError(f"{argv[0]} failed")
        if number < total:
            os.posix_spawn(argv[0], argv, account.env)
    return total / (time.perf_counter() - start)


def compare(account: Any, what: str, rounds: int) -> None:
    times = interleaved({"ours": OURS, "bare": [*bare_bwrap(account), "/bin/true"]}, account.env,
                        rounds)
    report(f"{what} (bwrap's bare recipe: {times['bare']:.1f} ms)", times["ours"], "ms")


def with_many_mounts(account: Any) -> None:
    """In a child with namespaces of its own, which stands for the host."""
    if os.fork():
        os.wait()
        return
    libc, uid, gid = ctypes.CDLL(None), os.getuid(), os.getgid()
    set_dumpable, new_user_and_mounts = 4, 0x10020000
    libc.prctl(set_dumpable, 1, 0, 0, 0)
    if libc.unshare(new_user_and_mounts) == 0:
        for name, text in [("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"),
                           ("gid_map", f"{gid} {gid} 1")]:
            Path("/proc/self", name).write_text(text)
        for index in range(1000):
            libc.mount(b"tmpfs", bytes(account.mkdir(account.top / f"m/{index}")), b"tmpfs", 0, 0)
        compare(account, "1,000 mounts on the host", 30)
    os._exit(0)


def with_many_submodules(account: Any) -> None:
    account.host("""git init -q ../part; git -C ../part commit -q --allow-empty -m one
        for n in $(seq 200); do git -c protocol.file.allow=always submodule -q add "$PWD/../part" \
            parts/$n; done""", timeout=600)
    compare(account, "200 submodules", 30)


def slowdown(account: Any, what: str, script: str, rounds: int) -> None:
    """Each round is compared within itself, since the machine drifts by more than is measured."""
    plain = ["/bin/sh", "-c", script]
    times = sample({"in": [SANDBOX, "--", *plain], "out": plain, "filter": [FILTER_ONLY, *plain]},
                   account.env, rounds)

    def percent(name: str) -> float:
        return 100 * median(slow / fast - 1 for slow, fast in zip(times[name], times["out"]))

    report(f"slowdown of {what} ({median(times['out']):.0f} ms)", percent("in"), "%", "under 3")
    report("  under the filter alone", percent("filter"), "%")


def copy_sources(account: Any) -> int:
    """The system's C headers, as often as makes 50,000 files. Returns their mean size."""
    sizes = [path.stat().st_size for path in Path("/usr/include").rglob("*") if path.is_file()]
    account.host(f"""mkdir sources; for n in $(seq 0 {50_000 // len(sizes)}); do
                         cp -r /usr/include sources/$n; done; sync""", timeout=600)
    return sum(sizes) // len(sizes)


def real_work(account: Any) -> None:
    for index in range(20):
        account.write(f"c/{index}.c", "#include <stdio.h>\n#include <stdlib.h>\n" + "".join(
            f'void f{index}_{n}(int x) {{ while (x--) printf("%d", rand() % {n + 1}); }}\n'
            for n in range(20)))
    for index in range(50_000):
        account.write(f"tree/{index // 100}/{index}.txt", f"line {index}\n" * 20)
    account.host("git add . && git -c gc.auto=0 commit -qm tree && sync", timeout=600)
    slowdown(account, "a C build", "cd c && gcc -O2 -c *.c && rm *.o", 21)
    slowdown(account, "git status, 50,000 files", "for n in 1 2 3 4 5; do git status; done", 41)
    slowdown(account, "grep -r, 50,000 files of 200 bytes", "! grep -r absent tree", 41)
    slowdown(account, f"grep -r, C headers of {copy_sources(account) // 1000} kB",
             "! grep -r no_such_name sources", 41)


def main(account: Any) -> None:
    furnish(account)
    for name, argv in [("linux-sandbox", OURS), ("bwrap", [*bare_bwrap(account), "/bin/true"])]:
        report(f"{name}, 16 at a time", launches_per_second(account, argv), "/s")
        time.sleep(3)  # The kernel frees network namespaces in the background.
    with_many_mounts(account)
    real_work(account)
    with_many_submodules(account)
