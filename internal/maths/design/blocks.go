package design

import "github.com/ballast-bandits/ballast/internal/core/modelfile"

// MaxBlocks is the most actions that get a block of their own.
const MaxBlocks = 512

// Blocks splits φ into parts that can be learned apart. An action with an id and
// no features shares no term with any other, so it has a block of its own,
// numbered from 1 in order of first appearance. Block 0 holds all other actions,
// and those that come after MaxBlocks. The zero value has only block 0.
type Blocks struct {
	Split bool
	// Centred says that a fit of what the blocks share follows them in a model file.
	Centred bool
	ids     []string
	numbers map[string]int
}

// Len returns the number of blocks.
func (b *Blocks) Len() int { return 1 + len(b.ids) }

// Of returns an action's block, which is Len if it has yet to be added.
func (b *Blocks) Of(id string, features int) int {
	if !b.Split || features > 0 {
		return 0
	}
	if number, known := b.numbers[id]; known || len(b.ids) == MaxBlocks {
		return number
	}
	return b.Len()
}

// ID returns the id whose block this is, or nothing for block 0.
func (b *Blocks) ID(block int) string {
	if block == 0 {
		return ""
	}
	return b.ids[block-1]
}

// Add gives the next block to a new id.
func (b *Blocks) Add(id string) {
	if b.numbers == nil {
		b.numbers = map[string]int{}
	}
	b.numbers[id] = b.Len()
	b.ids = append(b.ids, id)
}

// Code writes or reads the blocks.
func (b *Blocks) Code(c *modelfile.Codec) {
	const whole, split, centred = 0, 1, 2
	kind := whole
	if b.Centred {
		kind = centred
	} else if b.Split {
		kind = split
	}
	modelfile.Index(c, &kind, centred+1)
	if c.Reading() {
		b.Split, b.Centred = kind != whole, kind == centred
	}
	ids := b.ids
	modelfile.Slice(c, &ids, c.String)
	if c.Reading() && c.Require(len(ids) <= MaxBlocks, "number of blocks") {
		for _, id := range ids {
			b.Add(id)
		}
	}
}
