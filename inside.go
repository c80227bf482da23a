package ballast

import "github.com/ballast-bandits/ballast/internal/core/inside"

// insideOf has the methods of a Bandit that only this module calls.
type insideOf struct{ *Bandit }

func init() {
	inside.Of = func(policy inside.Policy) inside.Bandit {
		if b, ok := policy.(*Bandit); ok {
			return insideOf{b}
		}
		return nil
	}
}

func (b insideOf) SlotOrder(slots int) []int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.positions.Order(min(max(slots, 0), MaxSlots))
}

func (b insideOf) CommonFeatures() map[string]float64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.names.Common()
}
