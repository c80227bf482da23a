package grid

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Schema holds the columns that a log is read from, to which all of its parts
// must agree.
type Schema struct {
	columns map[string]column
	first   string // the part that set them
}

// column is a column's kind, and the part that showed it.
type column struct {
	kind Kind
	part string
}

// Admit checks the columns of the next part against those of the parts before.
// Their order does not matter, and nor do the columns that are ignored.
func (s *Schema) Admit(l *Log, part string) error {
	kinds := l.kinds()
	if s.columns == nil {
		s.columns, s.first = map[string]column{}, part
		for name := range kinds {
			s.columns[name] = column{}
		}
	}
	if lacking := without(s.columns, kinds); len(lacking) > 0 {
		return disagreement(s.first, part, lacking)
	}
	if extra := without(kinds, s.columns); len(extra) > 0 {
		return disagreement(part, s.first, extra)
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		switch known, kind := s.columns[name], kinds[name]; {
		case known.kind == Unknown:
			s.columns[name] = column{kind, part}
		case kind != Unknown && kind != known.kind:
			return fmt.Errorf("the parts disagree: column %q holds %v in %s and %v in %s: convert it, or list it in --categorical or --ignore",
				name, known.kind, known.part, kind, part)
		}
	}
	return nil
}

func disagreement(has, lacks string, columns Header) error {
	return fmt.Errorf("the parts disagree: %s has %s, which %s lacks: make their columns alike, or list a feature in --ignore", has, columns, lacks)
}

// without returns the keys of a that b lacks, sorted.
func without[A, B any](a map[string]A, b map[string]B) Header {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(name string) bool { _, ok := b[name]; return ok })
}

// kinds returns the columns that l reads, with the kind of each where that matters.
func (l *Log) kinds() map[string]Kind {
	kinds := map[string]Kind{}
	if l.probability >= 0 && !l.contextsOnly {
		kinds[strings.ToLower(l.grid.Names()[l.probability])] = Unknown
	}
	if l.eligible >= 0 {
		kinds[strings.ToLower(l.grid.Names()[l.eligible])] = Unknown
	}
	for _, a := range l.aside {
		kinds[a.name] = Unknown
	}
	for _, c := range l.context.columns {
		kinds[c.name] = Unknown
		if !c.categorical {
			kinds[c.name] = l.grid.Kind(c.index)
		}
	}
	return kinds
}
