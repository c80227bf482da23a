// Package slate fills the slots of a slate with different actions, and learns
// how much each position matters.
//
// A slot is an ordinary decision, among the actions that are left, whose
// context says which slot it is. So any policy can fill a slate.
package slate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/inside"
)

const (
	// Feature names the category that holds a context's slot, from 0.
	Feature = "_slot"
	// MaxSlots is the most slots that a slate can have.
	MaxSlots = 100
)

// marks are the features of the slots.
var marks = func() (marks [MaxSlots]feature.Item) {
	for slot := range marks {
		name := strconv.Itoa(slot)
		marks[slot] = feature.Item{Key: feature.Hash(Feature + "=" + name), Value: 1, Name: Feature, Category: name}
	}
	return marks
}()

// Context returns the context of one slot of a slate.
func Context(shared *feature.Set, slot int) *feature.Set {
	return feature.SetOf(Mark(make([]feature.Item, 0, len(shared.Items())+1), shared.Items(), slot))
}

// Mark appends to space the features of a context, with slot as its slot.
func Mark(space, context []feature.Item, slot int) []feature.Item {
	for i := range context {
		if context[i].Name != Feature {
			space = append(space, context[i])
		}
	}
	at, held := slices.BinarySearchFunc(space, marks[slot].Key, func(it feature.Item, key uint64) int { return cmp.Compare(it.Key, key) })
	if held {
		space[at] = marks[slot]
		return space
	}
	return slices.Insert(space, at, marks[slot])
}

// Of returns the slot that a context is of, if it has one.
func Of(context []feature.Item) (slot int, ok bool) {
	for i := range context {
		if context[i].Name == Feature {
			slot, err := strconv.Atoi(context[i].Category)
			return slot, err == nil && slot >= 0 && slot < MaxSlots
		}
	}
	return 0, false
}

// Check reports why so many slots cannot be filled from so many actions.
func Check(slots, actions int) error {
	switch {
	case slots < 1 || slots > MaxSlots:
		return fmt.Errorf("slots is %d: it must be from 1 to %d", slots, MaxSlots)
	case slots > actions:
		return fmt.Errorf("%d slots cannot be filled from %d actions, since no action is shown twice", slots, actions)
	}
	return nil
}

// Order returns the order in which a policy would fill the slots: by how much
// they matter if it knows that, and else from the first to the last.
func Order(policy inside.Policy, slots int) []int {
	if bandit := inside.Of(policy); bandit != nil {
		return bandit.SlotOrder(slots)
	}
	return new(Positions).Order(slots)
}

// Choice is what fills one slot.
type Choice struct {
	Index int
	// Probabilities are those of all the actions, given the slots that were
	// filled before. An action that was taken has 0.
	Probabilities []float64
}

// Fill draws an action for each slot in the given order, and returns the
// choices by slot. weigh returns the probabilities of the actions that are
// left, whose positions in actions are open. It may keep neither list.
func Fill[A any](actions []A, order []int, uniform func() float64, weigh func(slot int, left []A, open []int) ([]float64, error)) ([]Choice, error) {
	filled := Filled{Slots: make([]Slot, len(order))}
	return FillAround(&filled, actions, order, func(slot int, left []A, open []int) (int, []float64, error) {
		probabilities, err := weigh(slot, left, open)
		if err != nil {
			return 0, nil, err
		}
		return draw.Pick(probabilities, uniform()), probabilities, nil
	})
}

// FillAround is Fill for slots that may exclude actions, and a caller that draws
// for itself. It gives each slot of p its Index and Probability.
func FillAround[A any](p *Filled, actions []A, order []int, choose func(slot int, left []A, open []int) (picked int, probabilities []float64, err error)) ([]Choice, error) {
	choices, left := make([]Choice, len(order)), make([]A, 0, len(actions))
	for turn, slot := range order {
		open := p.Offer(len(actions), order, turn)
		if len(open) == 0 {
			return nil, errors.New("the slots exclude so many actions that they cannot all be filled")
		}
		left = left[:0]
		for _, index := range open {
			left = append(left, actions[index])
		}
		picked, probabilities, err := choose(slot, left, open)
		if err != nil {
			return nil, err
		}
		p.Slots[slot].Index, p.Slots[slot].Probability = open[picked], probabilities[picked]
		choices[slot] = Choice{open[picked], make([]float64, len(actions))}
		for i, probability := range probabilities {
			choices[slot].Probabilities[open[i]] = probability
		}
	}
	return choices, nil
}
