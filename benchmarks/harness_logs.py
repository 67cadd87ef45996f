"""Simulated logs of evaluation harnesses. Each function writes `rows` rows to `path`."""

import json
import zipfile

ANSWER, REASON = "Some words. " * 50, "Compared. " * 20


def promptfoo(path, rows):
    def result(row):
        grade = {"pass": row % 10 > 0, "score": int(row % 10 > 0), "reason": REASON}
        return {
            "id": f"r{row}",
            "gradingResult": grade | {"componentResults": [grade | {"assertion": {"type": "is"}}]},
            "prompt": {"raw": f"What is {row}?", "label": "p"},
            "promptIdx": 0,
            "testIdx": row,
            "provider": {"id": "model"},
            "response": {"output": ANSWER},
            "success": grade["pass"],
            "score": grade["score"],
            "vars": {"question": row},
            "metadata": {"confidence": 0.9},
        }

    results = {"version": 3, "results": list(map(result, range(rows)))}
    path.write_text(json.dumps({"evalId": "e", "results": results, "config": {}}))


def deepeval(path, rows):
    def case(row):
        grade = {"name": "Correct", "success": row % 10 > 0, "score": int(row % 10 > 0)}
        return {
            "name": f"test_case_{row}",
            "input": f"What is {row}?",
            "actualOutput": ANSWER,
            "success": grade["success"],
            "metricsData": [grade | {"reason": REASON}],
            "metadata": {"confidence": 0.9},
        }

    path.write_text(json.dumps({"testCases": list(map(case, range(rows)))}))


def inspect(path, rows):
    def sample(row):
        said = (("user", f"What is {row}?"), ("assistant", ANSWER))
        messages = [{"role": role, "content": text} for role, text in said]
        return {
            "id": row,
            "epoch": 1,
            "input": f"What is {row}?",
            "messages": messages,
            "output": {"model": "m", "completion": ANSWER},
            "scores": {"qa": {"value": "C" if row % 10 else "I", "explanation": REASON}},
            "metadata": {"confidence": 0.9},
            "events": [{"event": "model", "input": messages}] * 4,
        }

    spec = {"run_id": "r", "task": "t", "model": "m", "dataset": {"sample_ids": [*range(rows)]}}
    header = {"version": 2, "status": "success", "eval": spec}
    if path.suffix == ".json":
        path.write_text(json.dumps(header | {"samples": list(map(sample, range(rows)))}))
        return
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps(header))
        for row in range(rows):
            archive.writestr(f"samples/{row}_epoch_1.json", json.dumps(sample(row)))
        archive.writestr("header.json", json.dumps(header))
