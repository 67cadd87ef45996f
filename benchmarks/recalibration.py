"""Time fitting, applying and routing on simulated logs, and print Markdown tables.

python benchmarks/recalibration.py
"""

import sys
import tempfile
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

from measure import CALIBRANT, processes
from simulated_logs import CONTINUOUS, log

import calibrant
from calibrant.stats.maps import Map

PEER = [sys.executable, Path(__file__).with_name("sklearn_peer.py").resolve()]
CALLS = 20_000


def main(saved: Path) -> None:
    stated = log("stated.csv", 5_000_000).resolve()
    continuous = log("continuous.csv", 5_000_000, confidence=CONTINUOUS).resolve()
    small = log("small.csv", 4000).resolve()
    fit = [CALIBRANT, "recalibrate", "-o", saved]
    jobs = {
        "fit, 4,000 rows": ([*fit, small], [*PEER, small]),
        "fit, 5 million stated": ([*fit, stated], [*PEER, stated]),
        "fit, 5 million continuous": ([*fit, continuous], [*PEER, continuous]),
        "apply, 5 million continuous": (
            [CALIBRANT, "recalibrate", continuous, "--apply", saved, "-o", "out.csv"],
            [*PEER, continuous, "out.csv"],
        ),
    }
    print("| job | Calibrant | pandas and scikit-learn | ratio | peak memory | theirs |")
    print("| :-- | --: | --: | --: | --: | --: |")
    for name, commands in jobs.items():
        ours, theirs = processes(*commands, rounds=3)
        print(ours.beside(theirs, name), flush=True)

    print("\n| map | `calibrate` | `route` |\n| :-- | --: | --: |")
    groups = calibrant.load_map(saved).groups
    steps = tuple(step / 200 for step in range(201))
    for name, change, value in (
        ("Platt", {"map": Map("platt", 0.5, -0.2)}, 0.93),
        ("isotonic, 200 points", {"map": Map("isotonic", stated=steps, corrected=steps)}, 0.93),
        ("Platt, 0 to 100", {"map": Map("platt", 0.5, -0.2), "scale": (0, 100)}, 93),
    ):
        loaded = calibrant.ConfidenceMap(replace(group, **change) for group in groups)
        calls = (partial(method, value, "judge-1") for method in (loaded.calibrate, loaded.route))
        times = (min(timeit.repeat(call, number=CALLS, repeat=5)) / CALLS for call in calls)
        print(f"| {name} |" + "".join(f" {time * 1e6:.1f} µs |" for time in times))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "map.json")
