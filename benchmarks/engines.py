"""Frames that stay in DuckDB or Spark, beside a bare GROUP BY that reads the same columns.

The inputs are simulated. It needs the `spark` extra and Java.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import simulated_logs as logs
from measure import CALLS_HEADER, compare_calls
from pyspark.sql import SparkSession

import calibrant

JOBS = (
    (calibrant.audit, logs.predictions, "judge_id, confidence, correct"),
    (
        calibrant.inflation,
        partial(logs.scores, labelled="i < 50 OR w < 0.01"),
        "judge_id, category, judge_score, human_score",
    ),
)


def main(folder, spark):
    print(CALLS_HEADER)
    for rows in (100, 10_000_000):
        for function, write, columns in JOBS:
            write(file := Path(folder, f"{function.__name__}-{rows}.parquet"), rows)
            relation, frame = duckdb.read_parquet(str(file)), spark.read.parquet(str(file))
            bare = f"SELECT {columns}, count(*), max(hash(id)) FROM {{log}} GROUP BY {columns}"
            in_duckdb = partial(duckdb.execute, bare.format(log=f"'{file}'"))
            floors = {
                "a DuckDB relation": (relation, lambda run=in_duckdb: run().fetchall()),
                "a Spark frame": (frame, lambda q=bare, log=frame: spark.sql(q, log=log).collect()),
            }
            for name, (data, floor) in floors.items():
                job, ours = f"`{function.__name__}`, {name}", partial(function, data)
                compare_calls(job, rows, ours, "a bare `GROUP BY`", floor, rounds=3)


if __name__ == "__main__":
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    session = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    with tempfile.TemporaryDirectory() as scratch, session:
        main(scratch, session)
