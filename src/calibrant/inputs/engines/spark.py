"""A Spark DataFrame. Its tasks run each step's SQL, and Spark moves the results between them.

Only the DataFrame API is used, which Spark Connect has too.
"""

import math
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import accumulate
from typing import Any

import duckdb
from py4j.protocol import Py4JError  # type: ignore[import-untyped]
from pyspark import cloudpickle
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import StructType

from calibrant.errors import CalibrantError
from calibrant.inputs.engines import spark_task
from calibrant.inputs.engines import table as engine
from calibrant.inputs.engines.spark_task import PARCELS, Task
from calibrant.inputs.engines.table import CELLS, EngineTable, FieldPath, Step, leaves
from calibrant.inputs.workspace import Workspace

_ROWS_A_BUCKET = 1_000_000
# Spark's serial number for a row has its partition above this many bits, and its offset in them.
_OFFSET_BITS = 33
_SHARED_SETTINGS = ("autoinstall_known_extensions", "disabled_optimizers", "TimeZone")

cloudpickle.register_pickle_by_value(spark_task)  # type: ignore[no-untyped-call]


class SparkTable(EngineTable):
    kind = "Spark DataFrame"

    def __init__(self, frame: DataFrame, workspace: Workspace) -> None:
        with _explained():
            if frame.isStreaming:
                raise CalibrantError("A streaming DataFrame has no end. Pass one batch of it.")
            columns = _children(frame.schema)
            self._frame = frame.toDF(*(f"c{at}" for at in range(len(columns))))
        super().__init__(leaves(columns, _children, lambda kind: kind.simpleString()), workspace)
        self._settings = {
            name: workspace.rows(f"SELECT current_setting('{name}')::VARCHAR")[0][0]
            for name in _SHARED_SETTINGS
        }

    def select(self, columns: Mapping[str, str], *, numbered: bool) -> str:
        """A task cannot count from the frame's first row, so it works from Spark's numbers."""
        if not numbered:
            return super().select(columns, numbered=False)
        at, offset = f"(serial >> {_OFFSET_BITS}) + 1", f"serial & {(1 << _OFFSET_BITS) - 1}"
        position = f"{self._starts}[{at}] + ({offset}) + 1"
        # Spark may cut a shuffled frame differently each time. No two rows may share a number.
        fits = f"{position} <= {self._starts}[{at} + 1]"
        fields = ", ".join(f"{self._expression(name)} AS {part}" for part, name in columns.items())
        return f"""SELECT {fields},
            if({fits}, {position}, {self.estimated_rows + 1} + serial) AS position FROM {CELLS}"""

    def _count_rows(self) -> int:
        with _explained():
            found = self._frame.groupBy(functions.spark_partition_id()).count().collect()
        sizes = {row[0]: row[1] for row in found}
        every = (sizes.get(at, 0) for at in range(max(sizes, default=0) + 1))
        self._starts: list[int] = list(accumulate(every, initial=0))
        return self._starts[-1]

    def _run(
        self, read: dict[str, FieldPath], query: str, steps: Sequence[Step], first: int | None
    ) -> object:
        buckets = math.ceil((first or self.estimated_rows) / _ROWS_A_BUCKET)
        if buckets == 1:  # then one task does every step
            steps = [Step(reduce(lambda sql, step: step.after(sql), steps[1:], steps[0].sql))]

        def task(sql: str, then: Step | None) -> Task:
            by, most = (then.by, None) if then else (None, engine.RETURNED_ROWS)
            return Task(sql, by, buckets, self._settings, duckdb.__version__, most)

        with _explained():
            start = task(f"WITH {CELLS} AS (FROM piece) {query}", steps[0])
            frame = self._cells_of(read, first).mapInArrow(start.on_cells, PARCELS)
            for step, then in zip(steps, [*steps[1:], None], strict=True):
                frame = frame.repartition(buckets, "bucket") if step.by else frame.repartition(1)
                frame = frame.mapInArrow(task(step.sql, then).on_parcels, PARCELS)
            parcels = [row.parcel for row in frame.collect()]
        if not parcels:
            raise CalibrantError("The DataFrame lost its rows while it was being read.")
        if None in parcels:
            raise self._too_much()
        return spark_task.opened(*parcels)

    def _cells_of(self, read: dict[str, FieldPath], first: int | None) -> DataFrame:
        fields = (
            reduce(lambda struct, key: struct.getField(key), keys, self._frame[at]).alias(cell)
            for cell, (at, *keys) in read.items()
        )
        cells = self._frame.select(*fields, functions.monotonically_increasing_id().alias("serial"))
        if not first or first >= self.estimated_rows:
            return cells
        # Unlike `limit`, this takes the same rows as a local read does.
        last = bisect_left(self._starts, first) - 1
        return cells.where(cells["serial"] < (last << _OFFSET_BITS) + first - self._starts[last])


def _children(kind: Any) -> list[tuple[str, Any]]:
    fields = kind.fields if isinstance(kind, StructType) else []
    return [(field.name, field.dataType) for field in fields]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # Nothing here passes through pandas.
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            yield
    except (PySparkException, Py4JError) as error:
        # A task's own error is the last line of its traceback.
        raised = re.findall(r"^[\w.]+(?:Error|Exception): .*", str(error), re.MULTILINE)
        cause = raised[-1] if raised else str(error).strip().partition("\n")[0]
        needs = f" Each executor needs pyarrow and duckdb=={duckdb.__version__}."
        raise CalibrantError(
            "Spark could not read the DataFrame." + (needs if "duckdb" in cause else ""),
            quoting=cause[:300],
        ) from error
