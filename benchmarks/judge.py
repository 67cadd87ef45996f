"""CPU and memory of `calibrant judge`, at 256 calls in flight and 200 ms each. Simulated rows.

judge.py [PYTHON], where PYTHON is an interpreter that has deepeval and openai[aiohttp].
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import CALIBRANT, processes

HERE = Path(__file__).parent
IN_FLIGHT = 256


def rows(folder: str, count: int, characters: int = 600) -> Path:
    path, text = Path(folder, f"{count}-{characters}.jsonl"), "some words " * (characters // 11)
    with path.open("w") as file:
        for n in range(count):
            file.write(json.dumps({"id": n, "input": f"Question {n}?", "output": text}) + "\n")
    return path


def calibrant(file: Path, url: str) -> list[object]:
    model = ["--model", "openai/gpt-4o-mini", "--base-url", url, "--concurrency", IN_FLIGHT]
    return [CALIBRANT, "judge", file, *model, "-o", "scored.jsonl"]


def cpu_an_item(command, folder: str, many: int) -> float:
    """In milliseconds, net of start-up."""
    few, more = processes(*(command(rows(folder, n)) for n in (IN_FLIGHT, many)), rounds=3)
    return (more.cpu - few.cpu) / (many - IN_FLIGHT) * 1000


def main(folder: str, url: str) -> None:
    def peer(python: str, name: str, in_flight: int = IN_FLIGHT):
        return lambda file: [python, HERE / "judge_peers.py", name, file, url, in_flight]

    peers = [("a bare SDK loop", peer(sys.executable, "bare"), 5000)]
    for python in sys.argv[1:]:
        # The cost of `evaluate` an item rises with their number, so it gets few.
        peers.append(("DeepEval's `evaluate`", peer(python, "evaluate"), 2 * IN_FLIGHT))
        peers.append(("DeepEval's metric alone", peer(python, "geval"), 5000))
    ours = cpu_an_item(lambda file: calibrant(file, url), folder, 5000)
    print(f"| | CPU an item | ratio |\n| Calibrant | {ours:.2f} ms | |")
    for name, command, many in peers:
        theirs = cpu_an_item(command, folder, many)
        print(f"| {name} | {theirs:.2f} ms | {theirs / ours:.2f} |", flush=True)

    ours = cpu_an_item(lambda file: [*calibrant(file, url), "--batch"], folder, 20_000)
    theirs = cpu_an_item(peer(sys.executable, "batch", in_flight=1), folder, 20_000)
    print(f"| Calibrant, `--batch` | {ours:.2f} ms | |")
    print(f"| a bare SDK batch | {theirs:.2f} ms | {theirs / ours:.2f} |")

    print("\n| 100,000 items of | file | peak memory |")
    for characters in (400, 4000):
        file = rows(folder, 100_000, characters)
        [cost] = processes(calibrant(file, url), rounds=1)
        size = file.stat().st_size >> 20
        print(f"| {characters:,} characters | {size} MB | {cost.megabytes:.0f} MB |")


if __name__ == "__main__":
    server = subprocess.Popen([sys.executable, HERE / "slow_server.py"], stdout=subprocess.PIPE)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            main(scratch, server.stdout.readline().decode().strip())
    finally:
        server.terminate()
