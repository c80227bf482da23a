-- Times are microseconds since 1970. Ids and units are bytes, so that they may
-- hold any character. The columns are described on the Go types in rows.go.

-- +goose Up
CREATE TABLE bandits (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name        TEXT UNIQUE, -- NULL once deleted, until its rows are gone
    created     BIGINT NOT NULL,
    settings    BYTEA NOT NULL,
    revision    BIGINT NOT NULL DEFAULT 0,
    head        BIGINT NOT NULL DEFAULT 0,
    head_time   BIGINT NOT NULL DEFAULT 0,
    snapshot    BIGINT NOT NULL DEFAULT 0,
    pruned      BIGINT NOT NULL DEFAULT 0,
    decisions   BIGINT NOT NULL DEFAULT 0,
    rewards     BIGINT NOT NULL DEFAULT 0,
    pending     BIGINT NOT NULL DEFAULT 0,
    late        BIGINT NOT NULL DEFAULT 0,
    unmatched   BIGINT NOT NULL DEFAULT 0,
    defaulted   BIGINT NOT NULL DEFAULT 0,
    dropped     BIGINT NOT NULL DEFAULT 0,
    unseen      BIGINT NOT NULL DEFAULT 0,
    last_late   BIGINT NOT NULL DEFAULT 0,
    last_unknown BIGINT NOT NULL DEFAULT 0,
    last_reward BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE decisions (
    bandit         BIGINT NOT NULL,
    id             BYTEA NOT NULL,
    time           BIGINT NOT NULL,
    deadline       BIGINT NOT NULL,
    status         TEXT NOT NULL,
    reward         DOUBLE PRECISION,
    variance       DOUBLE PRECISION,
    default_reward DOUBLE PRECISION,
    flags          BIGINT NOT NULL,
    model_version  BIGINT NOT NULL,
    chosen         BIGINT NOT NULL,
    probability    DOUBLE PRECISION NOT NULL,
    weight         DOUBLE PRECISION NOT NULL,
    unit           BYTEA,
    probabilities  BYTEA,
    context        BYTEA,
    actions        BYTEA NOT NULL,
    PRIMARY KEY (bandit, id)
);

CREATE INDEX decisions_due ON decisions (bandit, deadline) WHERE status = 'pending';

CREATE TABLE rewards (
    bandit   BIGINT NOT NULL,
    decision BYTEA NOT NULL,
    id       BYTEA NOT NULL,
    time     BIGINT NOT NULL,
    value    DOUBLE PRECISION NOT NULL,
    variance DOUBLE PRECISION,
    status   TEXT NOT NULL,
    PRIMARY KEY (bandit, decision, id)
);

CREATE TABLE log (
    bandit   BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    time     BIGINT NOT NULL,
    kind     TEXT NOT NULL,
    decision BYTEA,
    settings BYTEA,
    PRIMARY KEY (bandit, sequence)
);

CREATE TABLE models (
    bandit   BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    part     BIGINT NOT NULL, -- 0 is the state of the fold; the model file follows
    data     BYTEA,
    PRIMARY KEY (bandit, sequence, part)
);
