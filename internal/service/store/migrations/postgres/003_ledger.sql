-- Columns are only added, so that a replica of the previous release can go on
-- writing until it is replaced. They are described on the Go types in rows.go.

-- +goose Up
ALTER TABLE bandits ADD COLUMN declared BYTEA;
ALTER TABLE bandits ADD COLUMN pruned_outcome BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN pruned_change BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN unit_rewards BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifts_asked BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifts_done BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifted_through BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifted_time BIGINT NOT NULL DEFAULT 0;

ALTER TABLE decisions ADD COLUMN erased BIGINT NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN form BIGINT NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN metrics BYTEA;

ALTER TABLE rewards ADD COLUMN flags BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rewards ADD COLUMN metrics BYTEA;

-- What has been erased from the decisions, and not yet from the stored models.
CREATE TABLE erasures (
    bandit   BIGINT NOT NULL,
    sequence BIGINT NOT NULL, -- of an erased decision, or 0
    unit_key BIGINT NOT NULL  -- a hash
);

CREATE INDEX erasures_bandit ON erasures (bandit);

UPDATE bandits SET pruned_outcome = pruned, pruned_change = pruned,
    unit_rewards = (SELECT count(*) FROM rewards r WHERE r.bandit = bandits.id AND r.unit IS NOT NULL);

-- A reward with an id now has its decision's unit, however it was sent. Flag 1 is ByDecision.
UPDATE rewards SET flags = 1, unit = (SELECT d.unit FROM decisions d WHERE d.bandit = rewards.bandit AND d.id = rewards.decision)
WHERE unit IS NULL AND id < '\xff' AND EXISTS (
    SELECT 1 FROM decisions d WHERE d.bandit = rewards.bandit AND d.id = rewards.decision AND length(d.unit) > 0);

ALTER TABLE bandits ADD COLUMN link BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN max_bytes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN pacing BYTEA;
ALTER TABLE log ADD COLUMN link BIGINT NOT NULL DEFAULT 0;

-- After a failover, a replica of schema 2 could save a snapshot past the log's head.
DELETE FROM snapshots WHERE sequence > (SELECT head FROM bandits WHERE id = snapshots.bandit);
UPDATE bandits SET snapshot = coalesce((SELECT max(sequence) FROM snapshots WHERE bandit = bandits.id), 0) WHERE snapshot > head;
