-- One script serves SQLite and PostgreSQL. A released script is never edited: add the next number.

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    created_at TEXT NOT NULL,
    kind TEXT NOT NULL,
    verdict TEXT NOT NULL,
    summary TEXT NOT NULL,
    check_name TEXT,
    dataset TEXT,
    dataset_hash TEXT,
    settings TEXT NOT NULL,
    calibrant_version TEXT NOT NULL,
    git_commit TEXT
);
CREATE INDEX runs_by_time ON runs (created_at);
CREATE INDEX runs_by_check ON runs (check_name, created_at);
CREATE INDEX runs_by_dataset ON runs (dataset, created_at);
CREATE INDEX runs_by_hash ON runs (dataset_hash);

-- The run's time is repeated here and with its tags, so that the latest of each is an index scan.
CREATE TABLE run_groups (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    name TEXT NOT NULL,
    judge TEXT,
    model_version TEXT,
    prompt_version TEXT,
    verdict TEXT NOT NULL,
    n BIGINT NOT NULL,
    accuracy DOUBLE PRECISION,
    mean_confidence DOUBLE PRECISION,
    ece DOUBLE PRECISION,
    ece_low DOUBLE PRECISION,
    ece_high DOUBLE PRECISION,
    auroc DOUBLE PRECISION,
    brier DOUBLE PRECISION,
    accept_threshold DOUBLE PRECISION,
    PRIMARY KEY (run_id, position)
);
CREATE INDEX run_groups_by_judge ON run_groups (judge, created_at, run_id);

CREATE TABLE run_tags (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    tag TEXT NOT NULL,
    created_at TEXT NOT NULL,
    PRIMARY KEY (run_id, tag)
);
CREATE INDEX run_tags_by_tag ON run_tags (tag, created_at, run_id);

-- Content is zlib-compressed, under the SHA-256 of what it unpacks to.
CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    content BYTEA NOT NULL
);

-- An input that was too large to keep has its hash here, and no blob.
CREATE TABLE attachments (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    role TEXT NOT NULL,
    name TEXT NOT NULL,
    hash TEXT NOT NULL,
    size BIGINT NOT NULL,
    PRIMARY KEY (run_id, position)
);
CREATE INDEX attachments_by_hash ON attachments (hash);

CREATE TABLE pins (
    name TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs
);
CREATE INDEX pins_by_run ON pins (run_id);
