package encode

import (
	"cmp"
	"math"
	"slices"
)

// Rescaling says that a standardised term z has become Gain·z + Offset·a, where
// a is the term at the place Anchor: the constant, or the feature's presence.
type Rescaling struct {
	Term         // its key and place
	Anchor       uint8
	Gain, Offset float64
}

// A Side is what a vocabulary describes.
type Side bool

// The sides.
const (
	Contexts Side = false
	Actions  Side = true
)

// Review evicts words past the limit, standardises the frequent features that
// vary, gives the dense places to the most frequent terms, and mends scales
// that have proved wrong.
func (v *Vocabulary) Review(side Side) []Rescaling {
	v.prune()
	rescalings := v.rescale(side)
	v.promote(side)
	return rescalings
}

func (v *Vocabulary) rescale(side Side) (rescalings []Rescaling) {
	for i := range v.words.Values {
		w := &v.words.Values[i]
		old := w.scaler
		switch {
		case old.history == nil:
			continue
		case old.history.strays >= strayWindow:
			w.scaler.widen()
		// Of actions only the chosen are seen, and good choices are alike.
		case side == Actions || !w.scaler.remeasure():
			continue
		}
		rescalings = append(rescalings, Rescaling{
			Term{Key: measureKey(v.words.Keys[i]), Slot: w.measureSlot}, w.slot,
			old.spread / w.scaler.spread, (old.centre - w.scaler.centre) / w.scaler.spread,
		})
		if w.squareSlot != 0 {
			gain := old.spread / w.scaler.spread
			rescalings = append(rescalings, Rescaling{Term: Term{Key: squareKey(v.words.Keys[i]), Slot: w.squareSlot}, Gain: gain * gain, Offset: (gain*gain - 1) * squareScale / math.Sqrt2})
		}
	}
	v.strayed = false
	return rescalings
}

func (v *Vocabulary) isFrequent(w *Word) bool {
	fromTheStart := w.count >= 4 && w.count >= 0.9*v.events
	return fromTheStart || w.count >= frequentCount && w.count >= frequentShare*(v.events-w.since) ||
		v.events-v.marked >= recentEvents && w.recent() >= 2*frequentShare*(v.events-v.marked)
}

// recent counts the events of the present window that had the word.
func (w *Word) recent() float64 { return w.count - w.marked }

func (v *Vocabulary) promote(side Side) {
	var frequent []int
	presences, numbers := 0.0, 0
	for i := range v.words.Values {
		w := &v.words.Values[i]
		if w.scaler.spread == 0 {
			presences += w.count
		}
		if !v.isFrequent(w) {
			continue
		}
		frequent = append(frequent, i)
		if w.scaler.spread > 0 {
			always := w.count >= 0.98*(v.events-w.since) && w.since < 0.02*v.events+1
			w.constant, w.measured = always && (w.constant || !w.measured), true
			numbers++
		}
	}
	slices.SortStableFunc(frequent, func(a, b int) int { return cmp.Compare(v.words.Values[b].count, v.words.Values[a].count) })
	idle := v.idlePlaces()
	for _, i := range frequent {
		key, w := v.words.Keys[i], &v.words.Values[i]
		if w.measured {
			v.place(&w.measureSlot, measureKey(key), w, &idle)
		}
		if side == Actions && w.measureSlot != 0 && numbers <= maxCurved {
			v.place(&w.squareSlot, squareKey(key), w, &idle)
		}
		if side == Contexts && presences <= widestPresences*v.events && !w.constant {
			v.place(&w.slot, key, w, &idle)
		}
	}
	if v.events-v.marked >= recentEvents {
		v.marked = v.events
		for i := range v.words.Values {
			v.words.Values[i].marked = v.words.Values[i].count
		}
	}
}

// tenant is a term that has a dense place.
type tenant struct {
	slot   *uint8
	recent float64
}

// idlePlaces lists the dense terms that may have to give way, the least used
// last. It is empty until a window of recent events is complete.
func (v *Vocabulary) idlePlaces() (tenants []tenant) {
	if len(v.slots) < MaxSlots || v.events-v.marked < recentEvents {
		return nil
	}
	for i := range v.words.Values {
		w := &v.words.Values[i]
		for _, slot := range []*uint8{&w.slot, &w.measureSlot, &w.squareSlot} {
			if *slot != 0 {
				tenants = append(tenants, tenant{slot, w.recent()})
			}
		}
	}
	slices.SortStableFunc(tenants, func(a, b tenant) int { return cmp.Compare(b.recent, a.recent) })
	return tenants
}

// place gives one of a word's terms a dense place, if it has none and one is
// free or idle.
func (v *Vocabulary) place(slot *uint8, key uint64, w *Word, idle *[]tenant) {
	switch last := len(*idle) - 1; {
	case *slot != 0:
		return
	case len(v.slots) < MaxSlots:
		*slot, v.slots = uint8(len(v.slots)), append(v.slots, Term{})
	case last >= 0 && w.recent() > evictionRatio*(*idle)[last].recent+frequentCount:
		*slot, *(*idle)[last].slot, *idle = *(*idle)[last].slot, 0, (*idle)[:last]
	default:
		return
	}
	if w.variable == OtherVariable {
		w.variable = v.variableFor(key)
	}
	v.slots[*slot] = Term{Key: key, Variable: w.variable}
}
