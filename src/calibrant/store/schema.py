"""Bringing a store up to this release's schema, by the numbered scripts in migrations/."""

import re
from pathlib import Path

from calibrant.errors import StoreError
from calibrant.store.database import Database

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def migrate(database: Database) -> None:
    if _checked_version(database) == len(MIGRATIONS):
        return
    with database.writing():
        # Another process may have got here first.
        version = _checked_version(database)
        if not version:
            database.rows("CREATE TABLE calibrant_schema (version INTEGER PRIMARY KEY)")
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            for statement in re.sub("--.*", "", script.read_text()).split(";")[:-1]:
                database.rows(statement)
            database.insert("calibrant_schema", ["version"], [[number]])


def _checked_version(database: Database) -> int:
    if not database.has_table("calibrant_schema"):
        return 0
    [(version,)] = database.rows("SELECT max(version) FROM calibrant_schema")
    if version > len(MIGRATIONS):
        raise StoreError(
            f"The store {database.name} was written by a newer Calibrant (schema {version}; this "
            f"one knows {len(MIGRATIONS)}). It was left untouched. Upgrade Calibrant."
        )
    return int(version)
