"""a whole `audit check` beside /bin/true, and how it grows with the command"""

import importlib
import statistics
from typing import Any

from fixtures import BUILT
from timing import interleaved, report, spawn_ms

GATE_COST = BUILT / "gate_cost"
SHAPES = {
    "words": ("cat", " src/a.c"),
    "commands": ("ls", "; sed -n 1p a | wc -l"),
    "here-document": ("cat <<E\n", "print($x)\n"),
}


def main(account: Any) -> None:
    check = [str(importlib.import_module("harness").SANDBOX), "audit", "check", "--action"]
    policy = account.write("team.toml", 'extends = "balanced"\n')
    script = "cd src && grep -rn main . | sed -n 1,20p; git log --oneline | head"
    times = interleaved({
        "true": ["/bin/true"],
        "one command": [*check, "cat /etc/os-release"],
        "five commands": [*check, script],
        "one command, with a policy file": [*check, "cat /etc/os-release", "--policy", policy],
    }, account.env)
    floor = times.pop("true")
    for name, time in times.items():
        report(f"{name} ({time:.2f} ms), against /bin/true", time / floor, "x", "at most 2.2")

    for name, argv in {"make": ["make"], "five commands": ["bash", "-c", script]}.items():
        costs = [int(account.run(GATE_COST, *argv, status=0).stdout) for _ in range(200)]
        report(f"the check before a run, with its log: {name}", statistics.median(costs), "us")

    for name, (start, piece) in SHAPES.items():
        medians = []
        for size in (100_000, 1_000_000):
            file = account.write("script", start + piece * (size // len(piece)))
            medians.append(statistics.median(
                spawn_ms([*check, "-"], account.env, str(file)) for _ in range(5)))
        report(f"1 MB of {name} ({medians[1]:.0f} ms), against 100 kB", medians[1] / medians[0],
               "x", "about 10")
