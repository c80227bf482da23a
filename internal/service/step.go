package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

const pageEntries = 256

// errBehind means that entries have been pruned before this replica read them.
var errBehind = errors.New("the log has been pruned past this replica")

// step is an entry with all done that needs no lock on the model.
type step struct {
	*store.Entry
	decoded     *form.Decision // of an outcome or a correction
	correction  correction     // of a correction
	tuning      tuning         // of new settings, or a new bound on memory
	policy      ballast.Policy // of an upload or a rollback
	policyBytes int64          // the size of its file
	digest      []byte         // of a rollback's point, if it was stored
	rollback    rollback       // of a rollback
	unreadable  error          // why the entry can only be skipped
}

// eachStep calls take with the next page of the entries in (after, through].
func (s *Service) eachStep(ctx context.Context, bandit, after, through int64, take func(*step) error) error {
	reading, cancel := context.WithTimeout(ctx, readTimeout)
	entries, err := s.store.Entries(reading, bandit, after, min(through, after+pageEntries))
	cancel()
	if err != nil {
		return err
	}
	if len(entries) == 0 || entries[0].Sequence != after+1 {
		return errBehind
	}
	for _, entry := range entries {
		err := s.withRoomFor(ctx, &entry.Decision, func() error {
			e, err := s.prepareStep(ctx, bandit, entry)
			if err != nil {
				return err
			}
			return take(e)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) prepareStep(ctx context.Context, bandit int64, entry *store.Entry) (*step, error) {
	e := &step{Entry: entry}
	switch entry.Kind {
	case store.OutcomeEntry:
		e.decoded, e.unreadable = form.Decode(&entry.Decision)
	case store.CorrectionEntry:
		e.unreadable = json.Unmarshal(entry.Body, &e.correction)
		if e.unreadable == nil {
			e.decoded, e.unreadable = form.Decode(&entry.Decision)
		}
	case store.UnlearnedEntry, store.ErasureEntry:
	case store.SettingsEntry, store.MemoryEntry:
		e.unreadable = json.Unmarshal(entry.Body, &e.tuning)
	case store.RollbackEntry:
		e.unreadable = json.Unmarshal(entry.Body, &e.rollback)
		if e.unreadable == nil {
			return e, s.loadUpload(ctx, bandit, e)
		}
	case store.ModelEntry:
		return e, s.loadUpload(ctx, bandit, e)
	default:
		return nil, fmt.Errorf("entry %d is of the unknown kind %q: upgrade Ballast", entry.Sequence, entry.Kind)
	}
	return e, nil
}
