package store

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// bulk is a statement's form for many rows at once, with an array for each
// argument. Starting a statement costs PostgreSQL more than one row does.
type bulk struct {
	sql string
	// types has a letter for each argument: i bigint, f float8, b bytea, t text.
	types string
	// update says that it must follow the inserts, and that its last argument is
	// the id of a row, of which only the last change counts.
	update bool
	// several is SQLite's form of a lookup by bandit and id, for groupSize ids.
	several string
}

const groupSize = 32

// firstGroup returns one statement for the first groupSize, if they are lookups
// of a kind that SQLite does faster together, and otherwise the first alone.
func firstGroup(statements []Statement) (first Statement, rest []Statement) {
	first = statements[0]
	if len(statements) < groupSize || first.bulk == nil || first.bulk.several == "" ||
		slices.ContainsFunc(statements[:groupSize], func(s Statement) bool { return s.bulk != first.bulk }) {
		return first, statements[1:]
	}
	args := append(make([]any, 0, 1+groupSize), first.args[0])
	for _, s := range statements[:groupSize] {
		args = append(args, s.args[1])
	}
	return Statement{sql: first.bulk.several, args: args, row: first.row}, statements[groupSize:]
}

// unnest is a FROM item with a row for each element of the arguments.
func unnest(types string) string {
	arrays := ""
	for _, letter := range types {
		arrays += ", ?::" + map[rune]string{'i': "bigint", 'f': "float8", 'b': "bytea", 't': "text"}[letter] + "[]"
	}
	return "unnest(" + arrays[len(", "):] + ")"
}

// insertion adds rows to a table.
type insertion struct {
	sql  string
	bulk *bulk
}

func newInsertion(table, columns, types string) insertion {
	into := `INSERT INTO ` + table + ` (` + columns + `) `
	return insertion{into + `VALUES (` + marks(columns) + `)`, &bulk{sql: into + `SELECT * FROM ` + unnest(types), types: types}}
}

func (tx *Tx) insert(into insertion, args ...any) {
	tx.wrote = true
	tx.enqueue(Statement{sql: into.sql, args: args, bulk: into.bulk})
}

// merged returns statements with the same effect, in which each unbroken run of
// those that have a bulk form has become one of each form. A run belongs to one
// bandit, since a lock comes between any two.
func merged(statements []Statement) (fewer []Statement) {
	for len(statements) > 0 {
		n := slices.IndexFunc(statements, func(s Statement) bool { return s.bulk == nil })
		if n == 0 {
			fewer, statements = append(fewer, statements[0]), statements[1:]
			continue
		} else if n < 0 {
			n = len(statements)
		}
		var forms []*bulk
		alike := map[*bulk][]*Statement{}
		for i := range n {
			form := statements[i].bulk
			alike[form] = append(alike[form], &statements[i])
			if len(alike[form]) > 1 {
				continue
			}
			if form.update {
				forms = append(forms, form)
			} else {
				forms = slices.Insert(forms, 0, form)
			}
		}
		for _, form := range forms {
			fewer = append(fewer, form.of(alike[form]))
		}
		statements = statements[n:]
	}
	return fewer
}

func (b *bulk) of(rows []*Statement) Statement {
	if b.update {
		rows = lastOfEach(rows)
	}
	if len(rows) == 1 {
		return *rows[0]
	}
	arrays := make([]any, len(b.types))
	for i, letter := range b.types {
		switch letter {
		case 'i':
			arrays[i] = column(rows, i, func(v int64, valid bool) pgtype.Int8 { return pgtype.Int8{Int64: v, Valid: valid} })
		case 'f':
			arrays[i] = column(rows, i, func(v float64, valid bool) pgtype.Float8 { return pgtype.Float8{Float64: v, Valid: valid} })
		case 'b':
			arrays[i] = column(rows, i, func(v []byte, _ bool) []byte { return v })
		case 't':
			arrays[i] = column(rows, i, func(v string, _ bool) string { return v })
		}
	}
	return Statement{sql: b.sql, args: arrays, row: rows[0].row}
}

func lastOfEach(rows []*Statement) (kept []*Statement) {
	seen := make(map[string]bool, len(rows))
	for _, row := range slices.Backward(rows) {
		if id, _ := row.args[len(row.args)-1].([]byte); !seen[string(id)] {
			seen[string(id)], kept = true, append(kept, row)
		}
	}
	return kept
}

// column gathers one argument of each row. Any that is not a V is NULL.
func column[V, E any](rows []*Statement, i int, element func(V, bool) E) pgtype.FlatArray[E] {
	array := make(pgtype.FlatArray[E], len(rows))
	for r, row := range rows {
		value, valid := row.args[i].(V)
		array[r] = element(value, valid)
	}
	return array
}
