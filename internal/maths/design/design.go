// Package design builds φ, the dense vector of an action in a context that
// linear models work on.
package design

import (
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// maxCrossed is how many features of the context, and of an action, are
// multiplied together.
const maxCrossed = 64

var constantKey = feature.Hash("")

// MaxDimension is the longest φ.
const MaxDimension = 256

// Coordinates gives each term of φ a place, in order of first appearance. Once
// all MaxDimension are taken, new terms are hashed onto them.
type Coordinates struct {
	keys   []uint64
	places map[uint64]int
}

// Len returns the number of places taken.
func (c *Coordinates) Len() int { return len(c.keys) }

func (c *Coordinates) add(keys []uint64) {
	if c.places == nil {
		c.places = map[uint64]int{}
	}
	for _, key := range keys {
		c.places[key] = len(c.keys)
		c.keys = append(c.keys, key)
	}
}

// Code writes or reads the places.
func (c *Coordinates) Code(codec *modelfile.Codec) {
	keys := c.keys
	if modelfile.Slice(codec, &keys, codec.Uint64); codec.Reading() && codec.Require(len(keys) <= MaxDimension, "dimension") {
		c.add(keys)
	}
}

// Design builds the φ of each action in one context.
type Design struct {
	known   *Coordinates
	builder feature.Builder
	context []feature.Item
	phi     []float64
	unseen  []uint64 // the keys of phi's entries past the known coordinates
}

// New starts on a context.
func New(known *Coordinates, context feature.Source) (*Design, error) {
	set, err := feature.Freeze(context)
	return &Design{known: known, context: set.Items()}, err
}

// Use places the vectors that follow among other coordinates.
func (d *Design) Use(known *Coordinates) { d.known = known }

// Admit gives the last vector's new terms their places for good.
func (d *Design) Admit() { d.known.add(d.unseen) }

// Vector returns the action's φ, which is valid until the next call.
func (d *Design) Vector(id string, features feature.Source) ([]float64, error) {
	items, err := d.builder.Flatten(features)
	if err != nil {
		return nil, err
	}
	d.phi, d.unseen = append(d.phi[:0], make([]float64, len(d.known.keys))...), d.unseen[:0]
	if id != "" {
		d.cross(feature.Mix(feature.Hash(id)), 1, len(d.context))
	} else if len(d.context) > 0 {
		d.cross(constantKey, 1, len(d.context))
	}
	for i, it := range items {
		partners := 0
		if i < maxCrossed {
			partners = min(len(d.context), maxCrossed)
		}
		d.cross(feature.Cross(constantKey, it.Key), it.Value, partners)
	}
	return d.phi, nil
}

// cross adds a term, and its products with the context's first features.
func (d *Design) cross(key uint64, value float64, partners int) {
	d.put(key, value)
	for _, it := range d.context[:partners] {
		d.put(feature.Cross(key, it.Key), min(max(value*it.Value, -feature.MaxMagnitude), feature.MaxMagnitude))
	}
}

func (d *Design) put(key uint64, value float64) {
	switch place, known := d.known.places[key]; {
	case known:
		d.phi[place] += value
	case len(d.phi) < MaxDimension:
		d.phi, d.unseen = append(d.phi, value), append(d.unseen, key)
	default:
		d.phi[key%MaxDimension] += value
	}
}
