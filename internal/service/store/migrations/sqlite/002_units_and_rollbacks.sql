-- Columns are only added, so that a replica of the previous release can go on
-- writing until it is replaced. They are described on the Go types in rows.go.

-- +goose Up
ALTER TABLE bandits ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN ahead INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN corrections INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN ignored INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN last_ignored INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN no_baseline INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN last_no_baseline INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN no_baseline_run INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN last_decision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN recent_rewards BLOB;
ALTER TABLE bandits ADD COLUMN rollbacks BLOB;

ALTER TABLE decisions ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN ordinal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN holdout REAL NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN baseline INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN slate BLOB;

ALTER TABLE rewards ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rewards ADD COLUMN slot INTEGER;
ALTER TABLE rewards ADD COLUMN unit BLOB;

ALTER TABLE log ADD COLUMN decided INTEGER;

UPDATE bandits SET ahead = coalesce((
    SELECT max(d.time - l.time) FROM log l JOIN decisions d ON d.bandit = l.bandit AND d.id = l.decision
    WHERE l.bandit = bandits.id AND d.time > l.time), 0);

CREATE INDEX bandits_changed ON bandits (changed);
CREATE INDEX decisions_unit ON decisions (bandit, unit, time, ordinal) WHERE length(unit) > 0;
CREATE INDEX rewards_unit ON rewards (bandit, unit, id) WHERE unit IS NOT NULL;
-- Decisions that finished under schema 1 do not know their sequence.
CREATE INDEX log_schema_1 ON log (bandit, decision) WHERE decided IS NULL;

-- The models table keeps uploads, and the one snapshot of schema 1.
CREATE TABLE snapshots (
    bandit   INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    part     INTEGER NOT NULL, -- -1 is the digest and 0 the state of the fold; the model file follows
    data     BLOB,
    PRIMARY KEY (bandit, sequence, part)
) STRICT;

CREATE TABLE pulse (
    id     INTEGER PRIMARY KEY, -- there is one row
    purged INTEGER NOT NULL, -- how many bandits' rows have been removed
    probe  BLOB
) STRICT;

INSERT INTO pulse (id, purged) VALUES (1, 0);

-- +goose StatementBegin
CREATE TRIGGER note_change AFTER UPDATE OF head ON bandits BEGIN
    UPDATE bandits SET changed = (SELECT max(changed) + 1 FROM bandits) WHERE id = NEW.id;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER note_purge AFTER DELETE ON bandits BEGIN
    UPDATE pulse SET purged = purged + 1 WHERE id = 1;
END;
-- +goose StatementEnd
