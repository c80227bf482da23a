package format1

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Rewrite reads a state of format 1, and writes it in format 2.
func Rewrite(from, to *modelfile.Codec) {
	if m := readModel(from); from.Sound() {
		to.Section("default policy", 1, m.write)
	}
}

func write(c *codec, runs ...words) {
	for _, run := range runs {
		for i := range run {
			c.Uint64(&run[i])
		}
	}
}

func number(n int) words { return words{uint64(n)} }

func flag(set bool) words {
	if set {
		return words{1}
	}
	return words{0}
}

var zero = words{0} // also false, 0.0, an empty list, and a part that is absent

func writeList(c *codec, w words) { write(c, number(len(w)), w) }

func (m *model) write(c *codec) {
	keepAll := words{math.Float64bits(1)}
	write(c, m.options, m.centreAndRemembered, keepAll, zero, m.clock, zero, m.scaled, zero, number(len(m.waiting)))
	for _, e := range m.waiting {
		e.write(c)
	}
	write(c, zero, zero) // no revisions, and no suspended events
	c.Section("vocabulary", 1, m.context.write)
	c.Section("vocabulary", 1, m.actions.write)
	c.Section("linear model", 1, m.writeLinear)
	c.Section("tails", 1, m.writeTails)
	write(c, zero, zero, zero) // no further parts, no former regime, and no runs
}

func (e *event) write(c *codec) {
	c.String(&e.id)
	write(c, e.rewardAndWeight)
	for _, items := range [][]words{e.context, e.action} {
		write(c, number(len(items)))
		write(c, items...)
	}
}

func (v *vocabulary) write(c *codec) {
	write(c, v.events, v.events, zero, number(len(v.slots)))
	write(c, v.slots...)
	for _, w := range []words{v.names, v.ofName, v.key} {
		writeList(c, w)
	}
	write(c, number(len(v.words)))
	for i, w := range v.words {
		// Any other word has no variable, or one that is named after it or its value.
		variable := slices.Index(v.ofName, w.places[0])
		isCategory := variable >= 0 && v.names[variable] != v.key[i] && v.names[variable] != v.key[i]+1
		write(c, w.counts, w.counts[:1], w.scaler)
		writeList(c, w.sample)
		write(c, zero, w.flags, flag(isCategory), w.places, zero, w.noise)
	}
}

func (m *model) writeLinear(c *codec) {
	write(c, zero, m.widths[:2], number(kinds))
	for k := range kinds {
		write(c, m.widths[2+2*k:][:2])
		writeList(c, m.priors[k*variables:][:variables])
	}
	m.common.write(c)
	m.traits.write(c)
	writeList(c, m.unitKeys)
	write(c, number(len(m.units)))
	for _, u := range m.units {
		write(c, u.kindAndCount, flag(u.block != nil))
		if u.block != nil {
			u.block.write(c)
		}
	}
	writeList(c, m.cellKeys)
	write(c, number(len(m.cells)))
	for _, cell := range m.cells {
		write(c, cell[:4], words{cell[4]/variables<<16 | cell[4]%variables})
	}
}

func (b block) write(c *codec) {
	side := len(b[0])
	write(c, number(side), zero)
	write(c, b...)
	write(c, make(words, side)) // no momentum
}

func (m *model) writeTails(c *codec) {
	write(c, m.tails, number(len(m.held)))
	for _, x := range m.held {
		x.write(c)
		write(c, x.rest)
	}
	write(c, m.contest, zero, zero, zero)
	var keys words
	for i, u := range m.units {
		if u.record != nil {
			keys = append(keys, m.unitKeys[i])
		}
	}
	writeList(c, keys)
	write(c, number(len(keys)))
	for _, u := range m.units {
		if u.record != nil {
			c.String(&u.id)
			write(c, u.record, zero, zero, zero)
		}
	}
}
