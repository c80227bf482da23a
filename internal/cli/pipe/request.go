package pipe

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
)

// request has the arguments of every operation.
type request struct {
	op    string
	quiet bool
	text  string // a path, or what to echo
	seed  uint64

	context *feature.Set
	actions []ballast.Action
	slots   int
	amounts ballast.Range

	outcome ballast.Outcome
	revised float64

	costs  map[string]float64
	limits map[string]ballast.Limit
}

// parser reads requests. An outcome usually repeats the context of the last
// decision, and a decision the last offer, so it remembers both.
type parser struct {
	jsonscan.Scanner
	line    []byte
	request request
	builder feature.Builder
	context memo[*feature.Set]
	actions memo[[]ballast.Action]
	names   memo[[]string]
	packed  []byte
}

// memo is an object or array with what it was read as.
type memo[T any] struct {
	text  []byte
	value T
}

func (m *memo[T]) read(p *parser, parse func() T) T {
	p.Peek()
	start := p.At
	if len(m.text) > 0 && bytes.HasPrefix(p.line[start:], m.text) {
		p.At += len(m.text)
		return m.value
	}
	value := parse()
	if p.Err == nil {
		m.text, m.value = p.line[start:p.At], value
	}
	return value
}

// parse keeps line. The request is valid until the next call.
func (p *parser) parse(line []byte) (*request, error) {
	p.line, p.request = line, request{}
	p.Reset(line)
	p.Object(func(key []byte) {
		if p.Word("null") {
			return
		}
		p.field(key)
		if p.Err != nil {
			p.Err = fmt.Errorf("%s: %w", key, p.Err)
		}
	})
	p.request.outcome.Context = p.request.context
	return &p.request, p.End()
}

func (p *parser) field(key []byte) {
	switch r := &p.request; string(key) {
	case "op":
		r.op = string(p.Text())
	case "quiet":
		r.quiet = p.Word("true")
	case "text":
		r.text = string(p.Text())
	case "seed":
		var err error
		r.seed, err = strconv.ParseUint(string(p.Skip()), 10, 64)
		p.Fail(err)
	case "context":
		r.context = p.context.read(p, p.features)
	case "slot": // it follows the context
		if slot := p.whole(); slot >= 0 && slot < ballast.MaxSlots {
			r.context = slate.Context(r.context, slot)
		} else {
			p.Fail(fmt.Errorf("%d is not from 0 to %d", slot, ballast.MaxSlots-1))
		}
	case "actions":
		r.actions = p.actions.read(p, p.offer)
	case "slots":
		r.slots = p.whole()
	case "low":
		r.amounts.Low = p.number()
	case "high":
		r.amounts.High = p.number()
	case "step":
		r.amounts.Step = p.number()
	case "action":
		r.outcome.Action = p.action()
	case "reward":
		r.outcome.Reward = p.number()
	case "weight":
		r.outcome.Weight = p.number()
	case "variance":
		r.outcome.Variance = new(p.number())
	case "revised":
		r.revised = p.number()
	case "costs":
		p.Fail(json.Unmarshal(p.Skip(), &r.costs))
	case "limits":
		p.Fail(json.Unmarshal(p.Skip(), &r.limits))
	default:
		p.Fail(errUnknown)
	}
}

// number also reads Python's words for what is not finite, so that it is the
// library that refuses them.
func (p *parser) number() float64 {
	switch {
	case p.Word("NaN"):
		return math.NaN()
	case p.Word("Infinity"):
		return math.Inf(1)
	case p.Word("-Infinity"):
		return math.Inf(-1)
	}
	return p.Number()
}

func (p *parser) whole() int {
	value, err := strconv.Atoi(string(p.Skip()))
	p.Fail(err)
	return value
}

func (p *parser) features() *feature.Set {
	if p.Peek() == '[' {
		return p.packedFeatures()
	}
	p.builder.Reset()
	p.addFeatures()
	return p.builder.Set()
}

func (p *parser) addFeatures() {
	p.Object(func(key []byte) {
		name := p.builder.Join("", key)
		if c := p.Peek(); c-'0' <= 9 || c == '-' || c == 'I' {
			p.Fail(p.builder.Number(name, p.number()))
		} else if value := p.Value(); p.Err == nil {
			p.Fail(p.builder.Add(name, value))
		} else {
			p.Err = fmt.Errorf("feature %q: %w", name, p.Err)
		}
	})
}

func (p *parser) offer() (actions []ballast.Action) {
	p.Array(func() { actions = append(actions, p.action()) })
	return actions
}

// action reads an id, or an object with an id, features or both.
func (p *parser) action() (action ballast.Action) {
	if p.Peek() != '{' {
		return ballast.Action{ID: p.id()}
	}
	p.Object(func(key []byte) {
		switch name := string(key); {
		case name != "id" && name != "features":
			p.Fail(fmt.Errorf(`an action has the key %q: it takes only "id" and "features"`, name))
		case p.Word("null"):
		case name == "id":
			action.ID = p.id()
		default:
			action.Features = p.Members()
		}
	})
	return action
}

func (p *parser) id() string {
	if p.Peek() == '"' {
		return string(p.Text())
	}
	text := string(p.Skip())
	if _, err := strconv.ParseInt(text, 10, 64); err != nil {
		p.Fail(fmt.Errorf("an action's id is %.40s: it must be a string or an integer", text))
	}
	return text
}
