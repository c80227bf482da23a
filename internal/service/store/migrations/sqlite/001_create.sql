-- Times are microseconds since 1970. Ids and units are bytes, so that they may
-- hold any character. The columns are described on the Go types in rows.go.

-- +goose Up
CREATE TABLE bandits (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT UNIQUE, -- NULL once deleted, until its rows are gone
    created     INTEGER NOT NULL,
    settings    BLOB NOT NULL,
    revision    INTEGER NOT NULL DEFAULT 0,
    head        INTEGER NOT NULL DEFAULT 0,
    head_time   INTEGER NOT NULL DEFAULT 0,
    snapshot    INTEGER NOT NULL DEFAULT 0,
    pruned      INTEGER NOT NULL DEFAULT 0,
    decisions   INTEGER NOT NULL DEFAULT 0,
    rewards     INTEGER NOT NULL DEFAULT 0,
    pending     INTEGER NOT NULL DEFAULT 0,
    late        INTEGER NOT NULL DEFAULT 0,
    unmatched   INTEGER NOT NULL DEFAULT 0,
    defaulted   INTEGER NOT NULL DEFAULT 0,
    dropped     INTEGER NOT NULL DEFAULT 0,
    unseen      INTEGER NOT NULL DEFAULT 0,
    last_late   INTEGER NOT NULL DEFAULT 0,
    last_unknown INTEGER NOT NULL DEFAULT 0,
    last_reward INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE decisions (
    bandit         INTEGER NOT NULL,
    id             BLOB NOT NULL,
    time           INTEGER NOT NULL,
    deadline       INTEGER NOT NULL,
    status         TEXT NOT NULL,
    reward         REAL,
    variance       REAL,
    default_reward REAL,
    flags          INTEGER NOT NULL,
    model_version  INTEGER NOT NULL,
    chosen         INTEGER NOT NULL,
    probability    REAL NOT NULL,
    weight         REAL NOT NULL,
    unit           BLOB,
    probabilities  BLOB,
    context        BLOB,
    actions        BLOB NOT NULL,
    PRIMARY KEY (bandit, id)
) STRICT;

CREATE INDEX decisions_due ON decisions (bandit, deadline) WHERE status = 'pending';

CREATE TABLE rewards (
    bandit   INTEGER NOT NULL,
    decision BLOB NOT NULL,
    id       BLOB NOT NULL,
    time     INTEGER NOT NULL,
    value    REAL NOT NULL,
    variance REAL,
    status   TEXT NOT NULL,
    PRIMARY KEY (bandit, decision, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE log (
    bandit   INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    decision BLOB,
    settings BLOB,
    PRIMARY KEY (bandit, sequence)
) STRICT, WITHOUT ROWID;

CREATE TABLE models (
    bandit   INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    part     INTEGER NOT NULL, -- 0 is the state of the fold; the model file follows
    data     BLOB,
    PRIMARY KEY (bandit, sequence, part)
) STRICT;
