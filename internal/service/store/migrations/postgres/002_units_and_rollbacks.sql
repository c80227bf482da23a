-- Columns are only added, so that a replica of the previous release can go on
-- writing until it is replaced. They are described on the Go types in rows.go.

-- +goose Up
ALTER TABLE bandits
    ADD COLUMN changed BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN ahead BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN corrections BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN ignored BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN last_ignored BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN no_baseline BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN last_no_baseline BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN no_baseline_run BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN last_decision BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN recent_rewards BYTEA,
    ADD COLUMN rollbacks BYTEA;

ALTER TABLE decisions
    ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN ordinal BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN holdout DOUBLE PRECISION NOT NULL DEFAULT 0,
    ADD COLUMN baseline BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN slate BYTEA;

ALTER TABLE rewards
    ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN slot BIGINT,
    ADD COLUMN unit BYTEA;

ALTER TABLE log
    ADD COLUMN decided BIGINT;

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
    bandit   BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    part     BIGINT NOT NULL, -- -1 is the digest and 0 the state of the fold; the model file follows
    data     BYTEA,
    PRIMARY KEY (bandit, sequence, part)
);

CREATE TABLE pulse (
    id     BIGINT PRIMARY KEY, -- there is one row
    purged BIGINT NOT NULL, -- how many bandits' rows have been removed
    probe  BYTEA
);

INSERT INTO pulse (id, purged) VALUES (1, 0);

-- +goose StatementBegin
CREATE FUNCTION ballast_note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        UPDATE pulse SET purged = purged + 1 WHERE id = 1;
        RETURN OLD;
    END IF;
    NEW.changed := txid_current();
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER note_change BEFORE INSERT OR UPDATE OR DELETE ON bandits FOR EACH ROW EXECUTE FUNCTION ballast_note_change();
