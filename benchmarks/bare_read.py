"""The floor for work on whole records: parse each one, and no more. bare_read.py FILE."""

import csv
import json
import sys
import zipfile
from collections import deque
from pathlib import Path

path = Path(sys.argv[1])
if path.suffix == ".eval":
    archive = zipfile.ZipFile(path)
    records = map(json.loads, map(archive.read, archive.namelist()))
elif path.suffix == ".json":
    records = [json.loads(path.read_bytes())]
else:
    records = csv.DictReader(path.open()) if path.suffix == ".csv" else map(json.loads, path.open())
deque(records, maxlen=0)
