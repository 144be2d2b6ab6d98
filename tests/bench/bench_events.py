"""The event store, with a million events."""

import json
import os
import random
import statistics
import subprocess
import time
import uuid
from typing import Any, Iterator

from fixtures import BUILT
from timing import interleaved, report

EVENTS = 1_000_000
RUNS_IN_SESSION = 500
RECORD_COST = BUILT / "record_cost"


def sample_run(account: Any, program: str) -> list[str]:
    """A real run's two lines, with places for the ids and the time."""
    context = json.dumps({"session_id": "@session", "tool_call_id": "@call"})
    account.run(program, "--trace-context", context, "--", "bash", "-c", "true tests/test_a.py -q",
                status=0)
    lines = []
    for line in (account.data / "security-events.jsonl").read_text().splitlines(keepends=True):
        event = json.loads(line)
        line = line.replace(event["details"]["sandbox_id"], "%(run)s")
        line = line.replace(event["event_id"], "%(exit)s").replace(event["timestamp"], "%(time)s")
        lines.append(line.replace("@session", "%(session)s").replace("@call", "%(exit)s"))
    return lines


def runs(template: str) -> Iterator[str]:
    """A run every two seconds, up to now."""
    ids = random.Random(1)
    first = time.time() - EVENTS
    for number in range(EVENTS // 2):
        run, end = (uuid.UUID(int=ids.getrandbits(128), version=4) for _ in range(2))
        at = time.strftime("%FT%T.000000+00:00", time.gmtime(first + 2 * number))
        yield template % dict(run=str(run), exit=str(end), time=at,
                              session=f"session-{number // RUNS_IN_SESSION}")


def measure(account: Any, *argv: str) -> tuple[float, float]:
    """Seconds, and peak megabytes as /proc reports them: rusage would count Python's too."""
    start, peak_kb = time.perf_counter(), 0
    process = account.start(*argv, stdout=subprocess.DEVNULL, stderr=None)
    while process.poll() is None:
        with open(f"/proc/{process.pid}/status") as status:
            peak_kb = max([peak_kb] + [int(line.split()[1]) for line in status if "VmHWM" in line])
        time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"{argv} ended with {process.returncode}")
    return time.perf_counter() - start, peak_kb / 1024


def main(account: Any) -> None:
    prefix = os.environ["SANDBOX_PREFIX"]
    program = f"{prefix}/bin/linux-sandbox"
    template = "".join(sample_run(account, program))

    costs_us = [int(account.run(RECORD_COST, status=0).stdout) for _ in range(300)]
    report("recording a run", statistics.median(costs_us) / 1000, "ms", "< 0.15")

    with (account.data / "security-events.jsonl").open("w") as journal:
        journal.writelines(runs(template))
    seconds, _ = measure(account, program, "events", "--count")
    report("indexing", EVENTS / seconds / 1000, "k/s", ">= 50")

    queries = {line: [program, *line.split()] for line in (
        "events", "events --session-id session-7 -o json", "events --trace-id absent",
        "events --category sandbox --last-hours 1", "events --decision Deny", "events --refused",
        "events --count --last-hours 24", "log-sandbox --command true")}
    for name, median in interleaved(queries, account.env, rounds=15).items():
        report(name, median, "ms", "< 20" if name.startswith("events") else None)

    seconds, peak = measure(account, program, "events", "-o", "jsonl", "--limit", str(EVENTS))
    report("export", EVENTS / seconds / 1000, "k/s")
    report("export, peak memory", peak, "MB", "< 32")
