package slate

import "slices"

// Offer returns the positions of the actions among which the slot order[turn]
// is filled, once those of the earlier turns have been. It leaves out what is
// taken, what the slot excludes, and what a later slot cannot do without. So it
// is empty only if the exclusions admit no slate at all.
func (p *Filled) Offer(actions int, order []int, turn int) []int {
	taken := make([]bool, actions)
	for _, slot := range order[:turn] {
		taken[p.Slots[slot].Index] = true
	}
	allowed := func(slot int) (open []int) {
		barred := slices.Clone(taken)
		open = make([]int, 0, actions)
		for _, action := range p.Slots[slot].Excluded {
			if action >= 0 && action < actions {
				barred[action] = true
			}
		}
		for action, no := range barred {
			if !no {
				open = append(open, action)
			}
		}
		return open
	}
	// A slot with as many choices as there are slots left can always be filled.
	m, left := matching{holder: map[int]int{}}, len(order)-turn
	for _, slot := range order[turn+1:] {
		if actions-turn-len(p.Slots[slot].Excluded) >= left {
			continue
		}
		m.choices = append(m.choices, allowed(slot))
		if !m.place(len(m.choices)-1, map[int]bool{}) {
			return nil
		}
	}
	return slices.DeleteFunc(allowed(order[turn]), func(action int) bool { return !m.free(action) })
}

// matching gives each of some slots one of its choices, by augmenting paths.
type matching struct {
	choices [][]int
	holder  map[int]int // by action
}

// place finds a slot an action that has not been tried, moving others as needed.
func (m *matching) place(slot int, tried map[int]bool) bool {
	for _, held := range []bool{false, true} { // a vacant one first, which keeps paths short
		for _, action := range m.choices[slot] {
			if holder, ok := m.holder[action]; ok == held && !tried[action] {
				tried[action] = true
				if !held || m.place(holder, tried) {
					m.holder[action] = slot
					return true
				}
			}
		}
	}
	return false
}

// free reports whether all the slots can do without an action.
func (m *matching) free(action int) bool {
	holder, held := m.holder[action]
	if held && m.place(holder, map[int]bool{action: true}) {
		delete(m.holder, action)
		return true
	}
	return !held
}
