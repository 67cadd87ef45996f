"""Whole runs as one zip file, which any store can take in.

It holds `manifest.json` and, under `content/`, each attachment by its SHA-256.
"""

import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import IO

from calibrant.errors import CalibrantError
from calibrant.saved_files import parse_versioned
from calibrant.store.records import Attachment, WholeRun, timestamp

FORMAT, VERSION = "calibrant-bundle", 1
MEMBER_BYTES = 512 << 20
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class _Manifest:
    runs: tuple[WholeRun, ...]


def write_bundle(file: IO[bytes], runs: Iterable[WholeRun]) -> None:
    listed, written = [], set()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for whole in runs:
            for each in whole.attachments:
                if each.content is not None and each.hash not in written:
                    written.add(each.hash)
                    archive.writestr(f"content/{each.hash}", each.content)
            bare = tuple(replace(each, content=None) for each in whole.attachments)
            listed.append(asdict(replace(whole, attachments=bare)))
        manifest = {"format": FORMAT, "version": VERSION, "runs": listed}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))


def read_bundle(path: Path) -> Iterator[WholeRun]:
    """One run at a time, each attachment checked against its hash."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
            manifest = parse_versioned(
                _read(archive, _MANIFEST), _Manifest, FORMAT, VERSION, str(path)
            )
            for whole in manifest.runs:
                if not re.fullmatch("[0-9a-f]{16}", whole.run.id):
                    raise ValueError("a run's id is malformed")
                time = timestamp(datetime.fromisoformat(whole.run.created_at))
                filled = (_filled(each, archive, members) for each in whole.attachments)
                yield WholeRun(replace(whole.run, created_at=time), tuple(filled), whole.pins)
    except CalibrantError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CalibrantError(f"{path} is not a readable bundle: {cause}.") from None


def _filled(listed: Attachment, archive: zipfile.ZipFile, members: set[str]) -> Attachment:
    member = f"content/{listed.hash}"
    if member not in members and listed.role in ("input", "labels"):
        return replace(listed, content=None)
    found = Attachment.of(listed.role, listed.name, _read(archive, member))
    if found.hash != listed.hash:
        raise ValueError(f"{listed.name} does not match its hash")
    return found


def _read(archive: zipfile.ZipFile, member: str) -> bytes:
    if archive.getinfo(member).file_size > MEMBER_BYTES:
        raise ValueError(f"a file in it is over the limit of {MEMBER_BYTES >> 20} MB")
    with archive.open(member) as file:
        return file.read(MEMBER_BYTES)
