package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// A snapshot has three parts, each with its own checksum: the model file, the
// fold's state as JSON in a model file's envelope, and the digest. Under schema
// 1 the state was bare JSON, and held the digest.

func (f *fold) snapshot(d *digest.Digest) (store.Model, error) {
	encoded, err := json.Marshal(&f.foldState)
	if err != nil {
		return store.Model{}, err
	}
	state := modelfile.Encode(modelfile.Header{Policy: "fold"}, func(c *modelfile.Codec) { c.String(new(string(encoded))) })
	digested, err := d.MarshalText()
	return store.Model{Sequence: f.sequence, Digest: digested, State: state}, err
}

// begin gives a new bandit its first snapshot and, where memory is short, its bound.
func (s *Service) begin(tx *store.Tx, row *store.Bandit, untrained ballast.Policy) error {
	if err := s.mayGrow(); err != nil {
		return err
	}
	snapshot, err := new(fold).snapshot(new(digest.Digest))
	if err != nil {
		return err
	}
	_, canBound := untrained.(bounded)
	if bound := s.memory.boundFor(0, 0); canBound && bound != 0 {
		tx.AppendMemory(row, row.Created, bound)
	}
	return tx.AddSnapshot(row, snapshot, untrained.Save)
}

// saveSnapshot stores the follower's model and digest, and reads them back
// before retention may remove what they could be rebuilt from.
func (s *Service) saveSnapshot(ctx context.Context, b *bandit, sifts int64) error {
	model := b.fold
	snapshot, err := model.snapshot(b.digest.digest)
	if err != nil {
		return err
	}
	ifHeld := func(apply func(*ledger) error) error {
		return s.change(ctx, b, func(l *ledger) error {
			if err := cmp.Or(l.mustBeSifted(sifts), l.mustHold(model.sequence, model.Link)); err != nil {
				return err
			}
			return apply(l)
		})
	}
	if err := ifHeld(func(l *ledger) error { return l.tx.AddSnapshot(l.row, snapshot, model.policy.Save) }); err != nil {
		return err
	}
	stored, err := s.store.Snapshot(ctx, b.id, model.sequence)
	if err != nil {
		return err
	}
	_, badModel := foldOf(stored)
	_, badDigest := digestOf(stored)
	if stored.Err() != nil {
		return stored.Err()
	}
	if err := errors.Join(badModel, badDigest); err != nil {
		s.badSnapshots.Add(1)
		return fmt.Errorf("it does not load again, so the log is kept: %w", err)
	}
	model.fileBytes = stored.Size()
	return ifHeld(func(l *ledger) error { return l.tx.ConfirmSnapshot(l.row, model.sequence) })
}

// mustHold refuses a model that has folded an entry which the log has lost.
func (l *ledger) mustHold(sequence int64, link store.Link) error {
	holds, err := l.tx.Holds(l.row, sequence, link)
	if err == nil && !holds {
		return errRewound
	}
	return err
}

func isSchema1(snapshot *store.Stored) bool { return bytes.HasPrefix(snapshot.State, []byte("{")) }

func foldOf(snapshot *store.Stored) (*fold, error) {
	model, err := load(snapshot.File())
	if err != nil {
		return nil, err
	}
	f := &fold{policy: model.Policy, sequence: snapshot.Sequence, fileBytes: snapshot.Size()}
	if isSchema1(snapshot) {
		err := json.Unmarshal(snapshot.State, &f.foldState)
		if f.Warm {
			f.Uploaded = snapshot.Sequence // or earlier
		}
		return f, err
	}
	envelope, err := modelfile.Read(bytes.NewReader(snapshot.State))
	if err != nil {
		return nil, err
	}
	var state string
	if err := envelope.Decode(func(c *modelfile.Codec) { c.String(&state) }); err != nil {
		return nil, err
	}
	return f, json.Unmarshal([]byte(state), &f.foldState)
}

func digestOf(snapshot *store.Stored) (*digest.Digest, error) {
	var state struct {
		Digest digest.Digest `json:"digest"`
	}
	if snapshot.Digest == nil {
		return &state.Digest, json.Unmarshal(snapshot.State, &state)
	}
	return &state.Digest, state.Digest.UnmarshalText(snapshot.Digest)
}

// restored is the newest sound model and, apart from it, the newest sound
// digest. Where no snapshot has one, it is that of an empty log.
type restored struct {
	fold     *fold
	digest   *digest.Digest
	digested int64 // the digest's place in the log
}

// restore reads a bandit's snapshots up to an entry. It returns only errors
// that may pass, and logs what is damaged.
func (s *Service) restore(ctx context.Context, b *bandit, through int64) (r restored, err error) {
	ctx, cancel := context.WithTimeout(ctx, modelTimeout)
	defer cancel()
	sequences, err := s.store.Snapshots(ctx, b.id)
	if err != nil {
		return r, err
	}
	sound := func(part string, sequence int64, err error) bool {
		if err != nil {
			s.log.Error("a snapshot does not load, so an earlier one is tried", "bandit", b.name, "sequence", sequence, "part", part, "error", err)
		}
		return err == nil
	}
	for _, sequence := range slices.Backward(sequences) {
		if sequence > through || r.fold != nil && r.digest != nil {
			continue
		}
		snapshot, err := s.store.Snapshot(ctx, b.id, sequence)
		if err != nil {
			return r, err
		}
		if r.fold == nil {
			f, damage, err := s.loadFold(ctx, b, snapshot)
			if err != nil {
				return r, err
			}
			if sound("model", sequence, damage) {
				r.fold = f
			}
		}
		if r.digest == nil {
			if d, err := digestOf(snapshot); sound("digest", sequence, err) {
				r.digest, r.digested = d, sequence
			}
		}
	}
	if r.digest == nil {
		r.digest = new(digest.Digest)
	}
	if r.fold == nil {
		r.fold = new(fold)
		r.fold.policy, err = b.view.Load().newPolicy()
	}
	return r, err
}

// loadFold tells damage from an error that may pass.
func (s *Service) loadFold(ctx context.Context, b *bandit, snapshot *store.Stored) (f *fold, damage, err error) {
	if err := s.mayLoad(snapshot.Size()); err != nil {
		return nil, nil, err
	}
	f, damage = foldOf(snapshot)
	if damage != nil {
		return nil, damage, snapshot.Err()
	}
	logged, err := s.store.Link(ctx, b.id, f.sequence)
	if !f.Link.Agrees(logged) {
		return nil, errors.New("it is of an entry that the log has lost"), err
	}
	f.Link = cmp.Or(f.Link, logged)
	return f, nil, err
}
