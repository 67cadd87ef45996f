"""Every command as a whole process, beside its peer or floor: commands.py [ROUNDS [WORDS...]].

With WORDS, only the jobs whose names hold one of them. The inputs are simulated. Linux only.
"""

import sys
import tempfile
from pathlib import Path

import instant_judge
import simulated_logs as logs
from jobs import BESIDE, LARGE_JOBS, SMALL_JOBS, Job
from measure import CALIBRANT, processes

import calibrant


def prepare(folder: Path) -> dict[str, str]:
    """A folder that has been worked in, for each command to start from; and the names in it."""
    store, answers, scores = folder / ".calibrant", folder / "answers.csv", folder / "scores.csv"
    logs.predictions(answers, 4000)
    logs.scores(scores, 4000)
    calibrant.recalibrate(answers).map.save(folder / "map.json")
    calibrant.inflation(scores).score_correction.save(folder / "fix.json")
    history, queue = calibrant.runs(store), calibrant.review(store)
    history.pin(calibrant.audit(answers, store=store).run_id, "first")
    history.export(["first"], folder / "runs.zip")
    rows = [{"input": f"Question {at}?", "output": "An answer."} for at in range(100)]
    judged = calibrant.judge(rows, model=instant_judge.scores, store=store).run_id
    decided, waiting = queue.list(kind="score", limit=2)
    queue.decide(decided.id, 3)
    queue.export_sign_offs(folder / "sign-offs.json")
    return {"JUDGED": judged, "ITEM": waiting.id}


def timed(job: Job, rounds: int, start: Path, names: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as folder:

        def commands(rows):
            job.write(file := Path(folder, f"log-{rows}.{job.suffix}"), rows)
            (config := file.with_suffix(".toml")).write_text(f'[checks.a]\ndata = "{file}"')
            named = names | {"FILE": file, "CONFIG": config}
            both = [CALIBRANT, *job.arguments.split()], [sys.executable, *BESIDE[job.beside]]
            return [[named.get(word, word) for word in each] for each in both]

        if job in SMALL_JOBS:
            ours, theirs = processes(*commands(job.rows), rounds=3 * rounds, given=start)
            own = f"{ours.seconds:.2f} s"
        else:
            ours, theirs, tenth = processes(
                *commands(job.rows), commands(job.rows // 10)[0], rounds=rounds, given=start
            )
            growth = ours.seconds / tenth.seconds
            own = f"{job.rows:,} | {ours.seconds:.2f} s | {ours.megabytes:,.0f} MB | {growth:.1f}"
    beside = f"{job.beside} | {theirs.seconds:.2f} s | {theirs.seconds / ours.seconds:.2f}"
    return f"| {job.name} | {own} | {beside} |"


def main(start: Path, rounds: int, words: list[str]) -> None:
    names = prepare(start)
    for jobs, own in ((SMALL_JOBS, ["time"]), (LARGE_JOBS, ["rows", "time", "memory", "growth"])):
        print(f"\n| job | {' | '.join(own)} | beside | its time | ratio |")
        print(f"| :-- |{' --: |' * len(own)} :-- | --: | --: |")
        for job in jobs:
            if not words or any(word in f"{job.name} {job.rows} rows" for word in words):
                print(timed(job, rounds, start, names), flush=True)


if __name__ == "__main__":
    rounds, *words = sys.argv[1:] or ["3"]
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(rounds), words)
