package service

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/modelfile"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/store"
)

// A snapshot has three parts, each with its own checksum: the model file, the
// fold's state as JSON in a model file's envelope, and the digest. Under schema
// 1 the state was bare JSON, and held the digest.

func (f *fold) save(d *digest.Digest) (store.Model, error) {
	var file bytes.Buffer
	if err := f.policy.Save(&file); err != nil {
		return store.Model{}, err
	}
	encoded, err := json.Marshal(&f.foldState)
	if err != nil {
		return store.Model{}, err
	}
	state := modelfile.Encode(modelfile.Header{Policy: "fold"}, func(c *modelfile.Codec) { c.String(new(string(encoded))) })
	digested, err := d.MarshalText()
	return store.Model{Sequence: f.sequence, Digest: digested, State: state, File: file.Bytes()}, err
}

func isSchema1(snapshot *store.Model) bool { return bytes.HasPrefix(snapshot.State, []byte("{")) }

func foldOf(snapshot *store.Model) (*fold, error) {
	model, err := catalog.Load(bytes.NewReader(snapshot.File))
	if err != nil {
		return nil, err
	}
	f := &fold{policy: model.Policy, sequence: snapshot.Sequence}
	if isSchema1(snapshot) {
		if err = json.Unmarshal(snapshot.State, &f.foldState); f.Warm {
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

func digestOf(snapshot *store.Model) (*digest.Digest, error) {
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

// restore reads a bandit's snapshots up to an entry. It returns only the
// database's errors, and logs what is damaged.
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
			if f, err := foldOf(snapshot); sound("model", sequence, err) {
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
