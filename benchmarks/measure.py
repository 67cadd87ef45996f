"""Timing whole processes, in turns so that a busy moment hits both sides alike."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path

CALIBRANT = str(Path(sys.executable).with_name("calibrant"))
CALLS_HEADER = """| function | rows | time | beside | its time | ratio |
| :-- | --: | --: | :-- | --: | --: |"""
# A child's peak memory starts from its parent's, so a bare interpreter stands between.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
verdicts = (0, 1, 3) if sys.argv[2] in ("check", "drift") else (0,)
sys.exit(os.waitstatus_to_exitcode(status) not in verdicts)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu: float


def processes(*commands: list[object], rounds: int, given: Path | None = None) -> list[Cost]:
    """The median time and highest peak memory of each command. It starts in a copy of `given`."""
    runs = [[_run(command, given) for command in commands] for _ in range(rounds)]
    return [
        Cost(
            statistics.median(c.seconds for c in costs),
            max(c.megabytes for c in costs),
            statistics.median(c.cpu for c in costs),
        )
        for costs in zip(*runs, strict=True)
    ]


def _run(command: list[object], given: Path | None) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        if given:
            shutil.copytree(given, folder, dirs_exist_ok=True)
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        return Cost(*map(float, subprocess.check_output(launch, cwd=folder).split()))


def compare_calls(
    job: str, rows: int, ours, beside: str = "", theirs=None, rounds: int = 5
) -> None:
    """Prints a row under `CALLS_HEADER`, with the median time of each call."""
    ours()
    calls = [call for call in (ours, theirs) if call]
    turns = [
        [timeit.timeit(call, "gc.enable()", number=1) for call in calls] for _ in range(rounds)
    ]
    own, *other = map(statistics.median, zip(*turns, strict=True))
    ratio = float(f"{other[0] / own:.2g}") if other else None
    compared = f"{beside} | {shown(other[0])} | {ratio:,g}" if other else "| |"
    print(f"| {job} | {rows:,} | {shown(own)} | {compared} |", flush=True)


def shown(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
