-- Columns are only added, so that a replica of the previous release can go on
-- writing until it is replaced. They are described on the Go types in rows.go.

-- +goose Up
ALTER TABLE bandits ADD COLUMN declared BLOB;
ALTER TABLE bandits ADD COLUMN pruned_outcome INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN pruned_change INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN unit_rewards INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifts_asked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifts_done INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifted_through INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN sifted_time INTEGER NOT NULL DEFAULT 0;

ALTER TABLE decisions ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN form INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN metrics BLOB;

ALTER TABLE rewards ADD COLUMN flags INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rewards ADD COLUMN metrics BLOB;

-- What has been erased from the decisions, and not yet from the stored models.
CREATE TABLE erasures (
    bandit   INTEGER NOT NULL,
    sequence INTEGER NOT NULL, -- of an erased decision, or 0
    unit_key INTEGER NOT NULL  -- a hash
) STRICT;

CREATE INDEX erasures_bandit ON erasures (bandit);

UPDATE bandits SET pruned_outcome = pruned, pruned_change = pruned,
    unit_rewards = (SELECT count(*) FROM rewards r WHERE r.bandit = bandits.id AND r.unit IS NOT NULL);

-- A reward with an id now has its decision's unit, however it was sent. Flag 1 is ByDecision.
UPDATE rewards SET flags = 1, unit = (SELECT d.unit FROM decisions d WHERE d.bandit = rewards.bandit AND d.id = rewards.decision)
WHERE unit IS NULL AND id < x'ff' AND EXISTS (
    SELECT 1 FROM decisions d WHERE d.bandit = rewards.bandit AND d.id = rewards.decision AND length(d.unit) > 0);

ALTER TABLE bandits ADD COLUMN link INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN max_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN pacing BLOB;
ALTER TABLE log ADD COLUMN link INTEGER NOT NULL DEFAULT 0;

-- After a failover, a replica of schema 2 could save a snapshot past the log's head.
DELETE FROM snapshots WHERE sequence > (SELECT head FROM bandits WHERE id = snapshots.bandit);
UPDATE bandits SET snapshot = coalesce((SELECT max(sequence) FROM snapshots WHERE bandit = bandits.id), 0) WHERE snapshot > head;
