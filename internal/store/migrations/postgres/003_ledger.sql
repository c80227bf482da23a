-- The columns are described on the Go types in rows.go.

-- +goose Up
ALTER TABLE bandits ADD COLUMN link BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN max_bytes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE bandits ADD COLUMN pacing BYTEA;
ALTER TABLE log ADD COLUMN link BIGINT NOT NULL DEFAULT 0;

-- After a failover, a replica of schema 2 could save a snapshot past the log's head.
DELETE FROM snapshots WHERE sequence > (SELECT head FROM bandits WHERE id = snapshots.bandit);
UPDATE bandits SET snapshot = coalesce((SELECT max(sequence) FROM snapshots WHERE bandit = bandits.id), 0) WHERE snapshot > head;
