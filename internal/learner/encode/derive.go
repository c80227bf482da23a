package encode

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/learner/table"
)

const (
	sentenceSpaces = 4 // in a value that shows its name to hold free text
	maxTexts       = 256
	maxTextWords   = 512 // of one value
	shortestArray  = 4
	maxArrays      = 4 // of a context, or of an action
)

// Rules say which features are derived from others. Their zero value is ready.
type Rules struct {
	// Plain derives none, as for a model from before there were any.
	Plain bool
	texts table.Table[struct{}] // the names that hold free text
}

// Observe notes the names that an event shows to hold free text.
func (r *Rules) Observe(e *Event) {
	for _, items := range [...][]feature.Item{e.Context, e.Action.Features} {
		for i := range items {
			if item := &items[i]; !r.Plain && isSentence(item.Category) && len(r.texts.Keys) < maxTexts {
				r.texts.Ensure(feature.Hash(item.Name))
			}
		}
	}
}

func isSentence(value string) bool {
	return len(value) > 2*sentenceSpaces && strings.Count(value, " ") >= sentenceSpaces
}

func (r *Rules) isText(item *feature.Item) bool {
	return len(r.texts.Keys) > 0 && item.Category != "" && r.texts.Position(feature.Hash(item.Name)) != 0
}

// Code writes or reads the rules.
func (r *Rules) Code(c *modelfile.Codec) {
	c.Bool(&r.Plain)
	r.texts.Code(c, func(*struct{}) { c.Int(new(int)) })
}

// Deriver adds features to those given: the words of free text, and the dot
// product of each array of an action with each of the same length in the context.
// Its zero value is ready, and its results hold until its next call of the same method.
type Deriver struct {
	context, action []feature.Item
	words           []uint64

	given               []feature.Item // the context
	hasArrays           bool           // whether ofContext is up to date
	ofContext, ofAction []array
}

// array is a list of numbers, whose features are named "name.0", "name.1" and so on.
type array struct {
	name   string
	values []float64
}

// Context returns a context's features, and sets the context of the actions that follow.
func (d *Deriver) Context(r *Rules, items []feature.Item) []feature.Item {
	d.given, d.hasArrays = items, false
	if len(r.texts.Keys) == 0 {
		return items
	}
	d.context = d.appendWords(append(d.context[:0], items...), r, items)
	return d.context
}

// Action returns the action with all its features.
func (d *Deriver) Action(r *Rules, a Choice) Choice {
	if r.Plain || len(r.texts.Keys) == 0 && len(a.Features) < shortestArray {
		return a
	}
	d.action = d.appendWords(append(d.action[:0], a.Features...), r, a.Features)
	d.ofAction = findArrays(d.ofAction, a.Features)
	if len(d.ofAction) > 0 && !d.hasArrays {
		d.ofContext, d.hasArrays = findArrays(d.ofContext, d.given), true
	}
	for _, own := range d.ofAction {
		for _, other := range d.ofContext {
			if len(own.values) == len(other.values) && len(own.values) >= shortestArray {
				d.action = append(d.action, product(own, other))
			}
		}
	}
	return Choice{a.ID, d.action}
}

func product(a, b array) feature.Item {
	sum := 0.0
	for i, v := range a.values {
		sum += v * b.values[i]
	}
	return feature.Item{Key: feature.Cross(feature.Hash(a.name), feature.Hash(b.name)), Value: math.Max(min(sum, feature.MaxMagnitude), -feature.MaxMagnitude)}
}

// findArrays lists the arrays among some features, in space.
func findArrays(space []array, items []feature.Item) []array {
	arrays := space[:0]
	for i := range items {
		name, index, ok := cutIndex(items[i].Name)
		if !ok || index >= len(items) || items[i].Category != "" {
			continue
		}
		at := slices.IndexFunc(arrays, func(a array) bool { return a.name == name })
		if at < 0 {
			at = len(arrays)
			if at == maxArrays {
				continue
			}
			arrays = slices.Grow(arrays, 1)[:at+1]
			arrays[at] = array{name, arrays[at].values[:0]}
		}
		a := &arrays[at]
		a.values = append(a.values, make([]float64, max(index+1-len(a.values), 0))...)
		a.values[index] = items[i].Value
	}
	return arrays
}

// cutIndex takes "name.12" apart.
func cutIndex(label string) (name string, index int, ok bool) {
	for i, unit := len(label)-1, 1; i > 0 && unit <= feature.MaxValues*10; i, unit = i-1, 10*unit {
		if digit := label[i] - '0'; digit <= 9 {
			index += unit * int(digit)
		} else {
			return label[:i], index, label[i] == '.' && unit > 1
		}
	}
	return "", 0, false
}

// appendWords appends a feature for each different word of the free text among
// items. A word is a run of letters and digits, in any case.
func (d *Deriver) appendWords(all []feature.Item, r *Rules, items []feature.Item) []feature.Item {
	d.words = d.words[:0]
	for i := range items {
		if !r.isText(&items[i]) {
			continue
		}
		name, last := feature.Hash(items[i].Name), len(d.words)+maxTextWords
		for word := range strings.FieldsFuncSeq(strings.ToLower(items[i].Category), isSeparator) {
			if len(d.words) == last {
				break
			}
			d.words = append(d.words, feature.Cross(name, feature.Hash(word)))
		}
	}
	slices.Sort(d.words)
	for _, key := range slices.Compact(d.words) {
		all = append(all, feature.Item{Key: key, Value: 1})
	}
	return all
}

func isSeparator(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
