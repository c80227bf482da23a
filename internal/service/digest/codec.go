package digest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// version is that of the layout below, inside a model file's envelope.
const version = 3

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

func (d *Digest) code(c *modelfile.Codec) {
	layout := version
	c.Int(&layout)
	if !c.Require(layout >= 1 && layout <= version, "version: upgrade Ballast") {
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
		d.upgradeOrder()
	} else {
		codeInt64(c, &d.newest)
		c.Int((*int)(&d.form))
		d.trial.code(c, layout)
		d.history.code(c, layout)
	}
	if layout < 3 {
		d.upgradeFlow()
		return
	}
	c.Int(&d.undone)
	modelfile.Slice(c, (*[]string)(&d.metrics), c.String)
	c.Require(!slices.ContainsFunc(d.blocks, func(b block) bool { return len(b.metrics) > len(d.metrics) }), "metrics")
	c.Int(&d.arrivals.joined)
	c.Int(&d.arrivals.imported)
	c.Floats(&d.arrivals.overdue)
	codeInt64(c, &d.arrivals.faded)
}

// upgradeOrder completes a digest of version 1, whose blocks were in the order
// of the log, and did not count the actions without a slot.
func (d *Digest) upgradeOrder() {
	slices.SortStableFunc(d.blocks, func(a, b block) int { return cmp.Compare(a.first, b.first) })
	for i := range d.blocks {
		b, plays := &d.blocks[i], 0
		for _, t := range b.actions {
			plays += t.plays
		}
		b.unfollowed = min(b.decisions-plays, 1)
		if i == 0 || b.last > d.newest {
			d.newest = b.last
		}
	}
}

// upgradeFlow completes a digest before version 3, which took every decision
// for a live one, and a reward of 0 for an answer.
func (d *Digest) upgradeFlow() {
	for i := range d.blocks {
		b := &d.blocks[i]
		d.arrivals.joined += b.live.Answered
		b.live = Share{b.decisions, min(b.live.Answered, b.nonZero)}
	}
}

func (t *trial) code(c *modelfile.Codec, layout int) {
	codeInt64(c, &t.since, &t.until)
	c.String(&t.baseline)
	c.Bool(&t.byUnit)
	c.Int(&t.nonZero)
	modelfile.Slice(c, &t.groups, func(g *group) { g.code(c, layout) })
	c.Require(len(t.groups) == 0 || len(t.groups) == groups, "holdout")
	if layout < 3 {
		return
	}
	c.Floats(&t.nonZeros)
	columns := t.traits.columns
	modelfile.Slice(c, &columns, func(column *trait) {
		c.Uint64(&column.key)
		modelfile.Index(c, &column.shape, int(shapes))
		if c.Reading() {
			t.traits.append(*column)
		}
	})
}

func (g *group) code(c *modelfile.Codec, layout int) {
	for i := range g.sides {
		s := &g.sides[i]
		c.Float(&s.reward, &s.count)
		if layout < 3 {
			s.units.readVersion2(c)
			continue
		}
		s.units.code(c)
		c.Floats(&s.metrics)
		c.Float(&s.described)
		c.Floats(&s.traits)
	}
	if layout >= 3 {
		g.met.code(c)
	}
}

// code gives each hash four bytes, and the limit comes last.
func (s *sketch) code(c *modelfile.Codec) {
	packed, _ := binary.Append(nil, binary.LittleEndian, append(slices.Clip(s.least), s.limit)) // whose size is fixed
	text := string(packed)
	c.String(&text)
	if c.Reading() && c.Require(len(text) >= 4 && len(text)%4 == 0, "count of units") {
		words := make([]uint32, len(text)/4)
		_, _ = binary.Decode([]byte(text), binary.LittleEndian, words) // which are as long as the text
		s.least, s.limit = words[:len(words)-1], words[len(words)-1]
	}
}

// readVersion2 reads a sketch whose 128th hash was its limit.
func (s *sketch) readVersion2(c *modelfile.Codec) {
	const size = 128
	modelfile.Slice(c, &s.least, func(hash *uint32) {
		var word uint64
		c.Uint64(&word)
		*hash = uint32(word)
	})
	if c.Require(len(s.least) <= size, "count of units") && len(s.least) == size {
		s.least, s.limit = s.least[:size-1], s.least[size-1]
	}
}

func (h *history) code(c *modelfile.Codec, layout int) {
	codeMap(c, &h.settings, c.String)
	if layout >= 3 {
		codeMap(c, &h.costs, func(cost *float64) { c.Float(cost) })
	}
	modelfile.Slice(c, &h.changes, func(change *Change) {
		codeInt64(c, &change.Sequence, &change.Time)
		c.String(&change.Text)
		if layout >= 3 {
			codeInt64(c, &change.To)
		}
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
	c.Int(&b.live.Answered)
	if layout >= 3 {
		c.Int(&b.live.Finished)
		c.Float(&b.costs)
		c.Floats(&b.metrics)
	}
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
		if layout >= 3 {
			c.Int(&t.live.Finished)
			c.Int(&t.live.Answered)
		}
	})
	modelfile.Slice(c, &b.largest, func(l *Large) {
		codeInt64(c, &l.Sequence, &l.Time)
		c.Float(&l.Reward)
	})
}

func (t *target) code(c *modelfile.Codec) {
	c.Float(&t.offered.weight, &t.offered.reward, &t.played.weight, &t.played.reward, &t.squares)
}

func codeMap[V string | float64](c *modelfile.Codec, m *map[string]V, codeValue func(*V)) {
	if c.Reading() {
		*m = map[string]V{}
	}
	keys := slices.Sorted(maps.Keys(*m))
	modelfile.Slice(c, &keys, func(key *string) {
		value := (*m)[*key]
		c.String(key)
		codeValue(&value)
		if c.Reading() {
			(*m)[*key] = value
		}
	})
}

func codeInt64(c *modelfile.Codec, values ...*int64) {
	for _, v := range values {
		word := uint64(*v)
		c.Uint64(&word)
		if c.Reading() {
			*v = int64(word)
		}
	}
}
