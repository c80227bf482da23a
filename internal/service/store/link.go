package store

import (
	"context"
	"math/rand/v2"
)

// Link chains an entry to the one before it. After a failover or a restore a
// sequence may be given out again, and the links tell the two entries apart.
//
// Its low half is random, and its high half is the low half of the last link.
// Entries of schemas 1 and 2 have 0, which agrees with any.
type Link int64

func (l Link) next() Link { return l<<32 | Link(rand.Uint32()|1) }

// Follows reports whether l may be that of the entry after last's.
func (l Link) Follows(last Link) bool { return l == 0 || last == 0 || uint32(l>>32) == uint32(last) }

// Agrees reports whether two links for one sequence may be of the same entry.
func (l Link) Agrees(other Link) bool { return l == 0 || other == 0 || l == other }

func findLink(bandit, sequence int64, link *Link) Statement {
	return query(`SELECT link FROM log WHERE bandit = ? AND sequence = ?`, []any{bandit, sequence},
		func(row scanner) error { return row.Scan((*int64)(link)) })
}

// Link returns that of an entry, or 0 if the entry is not there.
func (s *Store) Link(ctx context.Context, bandit, sequence int64) (link Link, err error) {
	err = s.read(ctx, findLink(bandit, sequence, &link))
	return link, err
}

// Holds reports whether an entry is in a bandit's log, or was until it was pruned.
func (tx *Tx) Holds(b *Bandit, sequence int64, link Link) (bool, error) {
	var logged Link
	err := tx.flush(findLink(b.ID, sequence, &logged))
	return sequence <= b.Head && link.Agrees(logged), err
}
