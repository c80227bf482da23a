package digest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// version is that of the layout below, inside a model file's envelope.
const version = 2

// MarshalText returns the whole state in base 64. Equal states give equal text.
func (d *Digest) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, modelfile.Encode(modelfile.Header{Policy: "digest"}, d.code)), nil
}

// UnmarshalText restores a digest, which goes on exactly as the saved one would.
func (d *Digest) UnmarshalText(text []byte) error {
	var restored Digest
	file, err := modelfile.Read(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(text)))
	if err == nil {
		err = file.Decode(restored.code)
	}
	if err != nil {
		return fmt.Errorf("the dashboard's digest: %w", err)
	}
	*d = restored
	return nil
}

// Clone returns a copy that shares no memory with d.
func (d *Digest) Clone() (*Digest, error) {
	text, err := d.MarshalText()
	if err != nil {
		return nil, err
	}
	clone := new(Digest)
	return clone, clone.UnmarshalText(text)
}

func (d *Digest) code(c *modelfile.Codec) {
	layout := version
	if c.Int(&layout); !c.Require(layout >= 1 && layout <= version, "version: upgrade Ballast") {
		return
	}
	c.Int(&d.decisions)
	if layout == 1 {
		c.Int(new(int)) // the newest decisions in a row without a reward
	}
	d.tail.Code(c)
	d.roster.code(c)
	modelfile.Slice(c, &d.blocks, func(b *block) {
		b.code(c, layout)
		c.Require(b.decisions > 0 && len(b.actions) <= len(d.roster.members), "block")
	})
	if layout == 1 {
		d.upgrade()
		return
	}
	codeInt64(c, &d.newest)
	c.Int((*int)(&d.form))
	d.trial.code(c)
	d.history.code(c)
}

// upgrade completes a digest of version 1, whose blocks were in the order of
// the log, and did not count the actions without a slot.
func (d *Digest) upgrade() {
	slices.SortStableFunc(d.blocks, func(a, b block) int { return cmp.Compare(a.first, b.first) })
	for i := range d.blocks {
		b, plays := &d.blocks[i], 0
		for _, t := range b.actions {
			plays += t.plays
		}
		if b.unfollowed = min(b.decisions-plays, 1); i == 0 || b.last > d.newest {
			d.newest = b.last
		}
	}
}

func (t *trial) code(c *modelfile.Codec) {
	codeInt64(c, &t.since, &t.until)
	c.String(&t.baseline)
	c.Bool(&t.byUnit)
	c.Int(&t.nonZero)
	modelfile.Slice(c, &t.groups, func(g *group) {
		for arm := range g {
			units := &g[arm].units
			c.Float(&g[arm].reward, &units.count)
			modelfile.Slice(c, &units.least, func(hash *uint32) {
				word := uint64(*hash)
				if c.Uint64(&word); c.Reading() {
					*hash = uint32(word)
				}
			})
			c.Require(len(units.least) <= sketchSize, "count of units")
		}
	})
	c.Require(len(t.groups) == 0 || len(t.groups) == 1<<groupBits, "holdout")
}

func (h *history) code(c *modelfile.Codec) {
	if c.Reading() {
		h.settings = map[string]string{}
	}
	keys := slices.Sorted(maps.Keys(h.settings))
	modelfile.Slice(c, &keys, func(key *string) {
		value := h.settings[*key]
		c.String(key)
		if c.String(&value); c.Reading() {
			h.settings[*key] = value
		}
	})
	modelfile.Slice(c, &h.changes, func(change *Change) {
		codeInt64(c, &change.Sequence, &change.Time)
		c.String(&change.Text)
	})
}

func (r *roster) code(c *modelfile.Codec) {
	var outsiders []member
	for _, m := range r.ranked() {
		outsiders = append(outsiders, *m)
	}
	for _, list := range []*[]member{&r.members, &outsiders} {
		modelfile.Slice(c, list, func(m *member) {
			c.Uint64(&m.key)
			c.String(&m.name)
			c.Int(&m.plays)
			c.Float(&m.recent)
			c.Bool(&m.late)
		})
	}
	if !c.Reading() || !c.Require(len(r.members) == MaxActions || len(r.members) < MaxActions && len(outsiders) == 0, "roster") {
		return
	}
	for slot, m := range r.members {
		r.seat(slot, m)
	}
	for _, m := range outsiders {
		*r.outsider(m.key, m.name) = m
	}
}

func (b *block) code(c *modelfile.Codec, layout int) {
	c.Int(&b.decisions)
	c.Int(&b.rewarded)
	c.Int(&b.nonZero)
	if layout >= 2 {
		c.Int(&b.unfollowed)
	}
	codeInt64(c, &b.first, &b.last)
	c.Float(&b.times, &b.sizes, &b.rewards.weight, &b.rewards.weightSquares, &b.rewards.mean, &b.rewards.deviations)
	b.uniform.code(c)
	modelfile.Slice(c, &b.actions, func(t *tally) {
		t.code(c)
		c.Int(&t.plays)
		c.Float(&t.chosen.weight, &t.chosen.reward)
	})
	modelfile.Slice(c, &b.largest, func(l *Large) {
		codeInt64(c, &l.Sequence, &l.Time)
		c.Float(&l.Reward)
	})
}

func (t *target) code(c *modelfile.Codec) {
	c.Float(&t.offered.weight, &t.offered.reward, &t.played.weight, &t.played.reward, &t.squares)
}

func codeInt64(c *modelfile.Codec, values ...*int64) {
	for _, v := range values {
		word := uint64(*v)
		if c.Uint64(&word); c.Reading() {
			*v = int64(word)
		}
	}
}
