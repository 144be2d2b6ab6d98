"""Times commands side by side."""

import os
import random
import statistics
import time
from typing import Any, Mapping, Optional, Sequence


def spawn_ms(argv: Sequence[str], env: Mapping[str, str], stdin: str = os.devnull,
             status: int = 0) -> float:
    """The time from starting a program to reaping it. A first word "N<FILE" opens a descriptor."""
    files = [(os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
             (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    fd, redirects, path = argv[0].partition("<")
    if redirects:
        files.append((os.POSIX_SPAWN_OPEN, int(fd), path, os.O_RDONLY, 0))
        argv = argv[1:]
    start = time.perf_counter_ns()
    _, result = os.waitpid(os.posix_spawn(argv[0], list(argv), env, file_actions=files), 0)
    elapsed = time.perf_counter_ns() - start
    if os.waitstatus_to_exitcode(result) != status:
        raise RuntimeError(f"{argv[0]} ended with {os.waitstatus_to_exitcode(result)}")
    return elapsed / 1e6


def sample(commands: Mapping[str, Sequence[Any]], env: Mapping[str, str], rounds: int = 300,
           stdin: str = os.devnull, pause_s: float = 0.005) -> dict[str, list[float]]:
    """Milliseconds in each round. The pause lets the kernel finish its last clean-up."""
    argvs = {name: [str(word) for word in argv] for name, argv in commands.items()}
    names = list(argvs)
    samples: dict[str, list[float]] = {name: [] for name in names}
    order = random.Random(1)  # Each command leaves the kernel work that slows the next.
    for _ in range(rounds + 1):
        for name in order.sample(names, len(names)):
            samples[name].append(spawn_ms(argvs[name], env, stdin))
            time.sleep(pause_s)
    return {name: times[1:] for name, times in samples.items()}


def interleaved(*args: Any, **options: Any) -> dict[str, float]:
    """The medians of sample()."""
    return {name: statistics.median(times) for name, times in sample(*args, **options).items()}


def report(what: str, value: float, unit: str, goal: Optional[str] = None) -> None:
    print(f"  {what:<58}{value:>10.2f} {unit:<6}{'goal: ' + goal if goal else ''}", flush=True)
