package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/slate"
	"github.com/ballast-bandits/ballast/internal/store"
)

// maxPageWork bounds a page's slots times the bytes of its context and actions,
// since each slot is a decision among them all.
const maxPageWork = 32 << 20

// FilledSlot is one place of a page.
type FilledSlot struct {
	Index       int            `json:"index"`
	Action      ballast.Action `json:"action"`
	Probability float64        `json:"probability" doc:"Given the slots that were filled before."`
}

// storedPage is a decision's Slate, with the rewards so far. The rest of its row
// describes the slot that was filled first, and has the sum of all rewards.
type storedPage struct {
	slate.Page
	// First has the probabilities of slot 0, if that was not filled first.
	First []float64 `json:"first,omitempty"`
}

// pageOf returns nil for a decision that is not a page.
func pageOf(stored []byte) *storedPage {
	if stored == nil {
		return nil
	}
	page := new(storedPage)
	if json.Unmarshal(stored, page) != nil { // only encode writes it
		return nil
	}
	return page
}

func (p *storedPage) encode() []byte {
	encoded, _ := json.Marshal(p) // its values came from JSON, or have been checked
	return encoded
}

// first returns what the usual keys say of a page: its slot 0.
func (p *storedPage) first(d *store.Decision) (index int, probability float64, probabilities []float64) {
	if probabilities = d.Probabilities; p.Order()[0] != 0 {
		probabilities = p.First
	}
	return p.Slots[0].Index, p.Slots[0].Probability, probabilities
}

func checkPageWork(slots, bytes int) error {
	if slots*bytes > maxPageWork {
		return fmt.Errorf("%d slots times %d bytes of context and actions is more than the limit of 32 MiB", slots, bytes)
	}
	return nil
}

// askPage gives a new decision the empty slots that a request asks for, if any.
func (r *Request) askPage(d *store.Decision, actions int) error {
	if r.Slots == nil {
		return nil
	}
	if err := slate.Check(*r.Slots, actions); err != nil {
		return err
	}
	page := storedPage{Page: slate.Page{Slots: make([]slate.Slot, *r.Slots)}}
	for i, place := range r.Places {
		page.Slots[i].Place = place
	}
	d.Slate = page.encode()
	return checkPageWork(*r.Slots, len(d.Context)+len(d.Actions))
}

// fill draws each slot of a page. A page that is held out has the baseline and
// then the request's own order, so with a holdout all pages are filled in order.
func (s *Service) fill(b *bandit, settings *Settings, f *fold, d *store.Decision, o offer) error {
	if f.needsVariance() {
		return fmt.Errorf("policy %s needs each reward's variance, which a page does not keep", settings.Policy)
	}
	page := pageOf(d.Slate)
	order := slate.Order(f.policy, len(page.Slots))
	if settings.Holdout > 0 {
		slices.Sort(order)
	}
	page.SetOrder(order)
	held := 0.0 // the chance that the page is held out, given its slots so far
	for turn, slot := range order {
		open, actions, chances, err := page.weigh(f.policy, o, order, turn)
		if err != nil {
			return err
		}
		var picked int
		if turn == 0 {
			d.Probabilities = chances
			s.choose(b, settings, d, actions)
			if picked = d.Chosen; picked == d.Baseline {
				held = d.Holdout / d.Probability
			}
			d.Chosen, d.Baseline, d.Probabilities = open[picked], open[d.Baseline], spread(chances, open, len(o.actions))
		} else {
			picked, held = s.chooseNext(settings, d, chances, held)
		}
		if page.Slots[slot].Index, page.Slots[slot].Probability = open[picked], chances[picked]; slot == 0 && turn > 0 {
			page.First = spread(chances, open, len(o.actions))
		}
	}
	d.Slate = page.encode()
	return nil
}

// weigh returns the actions on offer at a turn, with their positions and the
// policy's probabilities.
func (p *storedPage) weigh(policy ballast.Policy, o offer, order []int, turn int) (open []int, actions []ballast.Action, chances []float64, err error) {
	if open = p.Offer(len(o.actions), order, turn); len(open) == 0 {
		return nil, nil, nil, errors.New("the slots exclude so many actions that they cannot all be filled")
	}
	context, err := p.Context(o.context, order[turn])
	if err != nil {
		return nil, nil, nil, err
	}
	for _, index := range open {
		actions = append(actions, o.actions[index])
	}
	chances, err = policy.Probabilities(context, actions)
	return open, actions, chances, err
}

// chooseNext is choose for a slot after the first. It returns the chance of
// being held out once this slot is known too.
func (s *Service) chooseNext(settings *Settings, d *store.Decision, chances []float64, held float64) (picked int, stillHeld float64) {
	settings.keepExploring(chances, d.Holdout)
	if !d.Is(store.HeldOut) {
		picked = draw.Pick(chances, s.random.Float64())
	}
	for i := range chances {
		chances[i] *= 1 - held
	}
	if chances[0] = min(1, chances[0]+held); picked != 0 {
		return picked, 0
	}
	return 0, held / chances[0]
}

// spread puts values at their positions in a list of n.
func spread(values []float64, positions []int, n int) []float64 {
	all := make([]float64, n)
	for i, position := range positions {
		all[position] = values[i]
	}
	return all
}

// samePlaces reports whether two decisions were asked for the same slots.
func samePlaces(x, y *store.Decision) bool {
	first, second := pageOf(x.Slate), pageOf(y.Slate)
	if first == nil || second == nil {
		return first == second
	}
	return slices.EqualFunc(first.Slots, second.Slots, func(a, b slate.Slot) bool { return reflect.DeepEqual(a.Place, b.Place) })
}

// importPage checks a line's slate, if it has one, and returns it as it is
// stored. It makes the line describe the slot that was filled first.
func (line *outcomeLine) importPage(o offer) ([]byte, error) {
	if line.Slots == nil {
		if line.Whole != nil {
			return nil, errors.New("page_reward goes with a slate")
		}
		return nil, nil
	}
	page := storedPage{Page: line.Page}
	if err := errors.Join(page.Check(len(o.actions)), checkPageWork(len(page.Slots), len(line.Context)+len(line.Actions))); err != nil {
		return nil, err
	}
	total := page.Whole
	for i := range page.Slots {
		if _, err := page.Context(o.context, i); err != nil {
			return nil, err
		}
		if s := &page.Slots[i]; line.Status == event.Dropped {
			s.Reward, s.Defaulted, page.Whole = nil, false, nil
		} else if s.Reward != nil {
			total = sum(total, *s.Reward)
		}
	}
	if line.Reward == nil {
		line.Reward = total
	} else if total == nil && line.Status != event.Dropped {
		page.Whole = line.Reward
	}
	leader := page.Order()[0]
	if line.Chosen, line.Probability = &page.Slots[leader].Index, page.Slots[leader].Probability; leader != 0 {
		page.First, line.Probabilities = line.Probabilities, nil
	}
	return page.encode(), nil
}

func sum(total *float64, value float64) *float64 {
	if total != nil {
		value += *total
	}
	return &value
}
