// Package design builds φ, the dense vector of an action in a context that
// linear models work on.
package design

import (
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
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
	modelfile.Slice(codec, &keys, codec.Uint64)
	if codec.Reading() && codec.Require(len(keys) <= MaxDimension, "dimension") {
		c.add(keys)
	}
}

// Design builds the φ of each action in one context.
type Design struct {
	scaler  *Scaler
	context []feature.Item // scaled
}

// New starts on a context. The scaler may be nil.
func New(scaler *Scaler, context []feature.Item) Design {
	return Design{scaler, scaler.Context(context)}
}

// Terms returns the scaled features of the context, and of an action.
func (d Design) Terms(features []feature.Item) (context, action []feature.Item) {
	return d.context, d.scaler.Action(features)
}

// Vector returns an action's φ among the known coordinates, and a function that
// gives its new terms their places for good.
func (d Design) Vector(known *Coordinates, id string, features []feature.Item) (phi []float64, admit func()) {
	v := &builder{known: known, phi: make([]float64, len(known.keys))}
	switch {
	case id != "":
		v.cross(feature.Mix(feature.Hash(id)), 1, d.context)
	case len(d.context) > 0 || d.scaler != nil: // scaled features have lost their origin
		v.cross(constantKey, 1, d.context)
	}
	for i, it := range d.scaler.Action(features) {
		partners := 0
		if i < maxCrossed {
			partners = min(len(d.context), maxCrossed)
		}
		v.cross(feature.Cross(constantKey, it.Key), it.Value, d.context[:partners])
	}
	return v.phi, func() { known.add(v.unseen) }
}

// builder holds a φ that is being built.
type builder struct {
	known  *Coordinates
	phi    []float64
	unseen []uint64 // the keys of phi's entries past the known coordinates
}

// cross adds a term, and its products with partners.
func (v *builder) cross(key uint64, value float64, partners []feature.Item) {
	v.put(key, value)
	for _, it := range partners {
		v.put(feature.Cross(key, it.Key), min(max(value*it.Value, -feature.MaxMagnitude), feature.MaxMagnitude))
	}
}

func (v *builder) put(key uint64, value float64) {
	switch place, known := v.known.places[key]; {
	case known:
		v.phi[place] += value
	case len(v.phi) < MaxDimension:
		v.phi, v.unseen = append(v.phi, value), append(v.unseen, key)
	default:
		v.phi[key%MaxDimension] += value
	}
}
