// Package format1 reads the default policy's state as model format 1 has it, and
// writes it again as the first version of each section of format 2. It is
// frozen: it shares no type or constant with the learner.
package format1

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

type codec = modelfile.Codec

// What format 1 left implicit.
const (
	lanes     = 4 // to a multiple of which a block's side was padded
	variables = 128
	kinds     = 4
	maxSlots  = 64
)

// words is a run of eight-byte values that are copied as they are.
type words []uint64

func read(c *codec, n int) words {
	w := make(words, n)
	for i := range w {
		c.Uint64(&w[i])
	}
	return w
}

// list reads a count, and that many elements.
func list[T any](c *codec, element func() T) (values []T) {
	modelfile.Slice(c, &values, func(v *T) { *v = element() })
	return values
}

func readRuns(c *codec, n int) []words { return list(c, func() words { return read(c, n) }) }

func readKeys(c *codec) words { return slices.Concat(readRuns(c, 1)...) }

func readFlag(c *codec) (set bool) {
	c.Bool(&set)
	return set
}

type event struct {
	id              string
	rewardAndWeight words
	context, action []words // key and value
}

func readEvent(c *codec) (e event) {
	c.String(&e.id)
	e.rewardAndWeight, e.context, e.action = read(c, 2), readRuns(c, 2), readRuns(c, 2)
	return e
}

type vocabulary struct {
	events             words
	slots              []words // key and variable
	names, ofName, key words   // the variables' keys and numbers, and the words' keys
	words              []word
}

type word struct {
	counts words // its own, and all events when it first came
	scaler words // centre, spread, size, values seen
	sample words
	flags  words // measured, constant
	places words // variable, and the places of its presence and its value
	noise  words
}

func readVocabulary(c *codec) (v vocabulary) {
	v.events, v.slots, v.names, v.ofName, v.key = read(c, 1), readRuns(c, 2), readKeys(c), readKeys(c), readKeys(c)
	v.words = list(c, func() word { return word{read(c, 2), read(c, 4), readKeys(c), read(c, 2), read(c, 3), read(c, 4)} })
	c.Require(len(v.slots) <= maxSlots && len(v.names) == len(v.ofName) && len(v.key) == len(v.words), "vocabulary")
	return v
}

// block is G and P by rows, then b and θ of the clipped fit, and of the whole
// fit, without their padding.
type block []words

func readBlock(c *codec, slots int) (b block) {
	side := (slots + lanes - 1) / lanes * lanes
	for range 2 {
		for i := range side {
			if row := read(c, side); i < slots {
				b = append(b, row[:slots])
			}
		}
	}
	bClipped, bWhole, clipped, whole := read(c, side), read(c, side), read(c, side), read(c, side)
	return append(b, bClipped[:slots], clipped[:slots], bWhole[:slots], whole[:slots])
}

type unit struct {
	kindAndCount words
	block        block
	id           string
	record       words // count, since, rewards, tails, status, noise; nil for none
}

func readUnit(c *codec, slots int) (u unit) {
	u.kindAndCount = read(c, 2)
	if readFlag(c) {
		u.block = readBlock(c, slots)
	}
	if readFlag(c) {
		c.String(&u.id)
		u.record = read(c, 13)[:11] // Page's test starts again
	}
	return u
}

type extreme struct {
	event
	rest words
}

type model struct {
	options, centreAndRemembered, contest, clock, scaled words

	waiting          []event
	context, actions vocabulary
	priors           words
	common, traits   block
	unitKeys         words
	units            []unit
	cellKeys         words
	cells            []words // G, b, b, parent, group
	widths           words
	tails            words // the noise, the pool, and the ceiling
	held             []extreme
}

func readModel(c *codec) (m model) {
	m.options, m.centreAndRemembered, m.contest, m.clock, m.scaled = read(c, 2), read(c, 2), read(c, 2), read(c, 3), read(c, 1)
	m.waiting = list(c, func() event { return readEvent(c) })
	m.context, m.actions = readVocabulary(c), readVocabulary(c)
	if !c.Sound() {
		return m
	}
	m.priors = read(c, kinds*variables)
	m.common, m.traits = readBlock(c, len(m.context.slots)), readBlock(c, len(m.actions.slots))
	m.unitKeys, m.units = readKeys(c), list(c, func() unit { return readUnit(c, len(m.context.slots)) })
	m.cellKeys, m.cells = readKeys(c), readRuns(c, 5)
	m.widths, m.tails = read(c, 2+2*kinds), read(c, 15)
	m.held = list(c, func() extreme { return extreme{readEvent(c), read(c, 5)} })
	c.Require(len(m.unitKeys) == len(m.units), "table")
	return m
}
