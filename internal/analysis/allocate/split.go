package allocate

import "slices"

// Group is rows that are alike, and may be split among their actions.
type Group struct {
	Rows  float64
	IDs   []string
	Worth []float64
}

// Mixture is the best way to split some groups.
type Mixture struct {
	// Portions has, for each group, the part of it that gets each of its actions.
	Portions [][]float64
	Prices   Prices
}

// Split solves the linear programme of groups that are all in memory.
func Split(c Constraints, groups []Group) (*Mixture, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	l, rows := newLayout(c), 0.0
	for _, g := range groups {
		rows += g.Rows
	}
	whole := int(rows + tolerance)
	p, s := &programme{layout: l, room: l.bounds(whole), prices: make([]float64, l.limits)}, shard{layout: l}
	for k := range p.room {
		if p.room[k] == float64(whole) { // no limit at all, even on a part of a row
			p.room[k] = max(rows, p.room[k])
		}
	}
	free := l.charges(p.prices)
	for _, g := range groups {
		_, options := s.next(g.IDs, g.Worth)
		best, _ := favourite(options, free)
		p.rows = append(p.rows, weightedRow{slices.Clone(options), best, g.Rows})
		l.use(p.room, int(options[best].kind), -g.Rows)
	}
	proof, err := p.solve()
	if err != nil {
		return nil, err
	}
	if proof != nil {
		return nil, l.conflict(proof, whole)
	}
	m, charges := &Mixture{Portions: make([][]float64, len(groups)), Prices: Prices{}}, l.charges(p.prices)
	for id, kind := range l.kindOf {
		m.Prices[id] = charges[kind]
	}
	for i, row := range p.rows {
		m.Portions[i] = make([]float64, len(groups[i].IDs))
		m.Portions[i][row.options[row.key].position] = 1
	}
	for j, v := range p.basis {
		if v.row >= 0 && p.solution[j] > tolerance {
			row, portions := p.rows[v.row], m.Portions[v.row]
			key := &portions[row.options[row.key].position]
			moved := p.solution[j] / row.weight
			if *key-moved < tolerance/row.weight {
				moved = *key
			}
			portions[row.options[v.option].position], *key = moved, *key-moved
		}
	}
	return m, nil
}
