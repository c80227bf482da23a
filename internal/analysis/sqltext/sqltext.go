// Package sqltext writes users' names, text and numbers as SQL that DuckDB,
// PostgreSQL and Spark all read alike.
package sqltext

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Dialect decides how a name that needs quotes is written, which is the one
// thing that the three do not share.
type Dialect string

// The dialects.
const (
	Standard Dialect = "standard"
	Spark    Dialect = "spark"
)

// Writer writes the parts of one expression.
type Writer struct {
	Dialect      Dialect
	doubleQuoted bool
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// reserved are the words that any of the three may take for something else than a column.
var reserved = strings.Fields(`all analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by
	call case cast check collate collation column concurrently constraint create cross current_catalog current_date current_path
	current_role current_schema current_time current_timestamp current_user default deferrable desc describe distinct do else end
	escape except execute exists false fetch filter for foreign freeze from full glob grant group grouping__id having ilike in initially inner
	intersect interval into is isnull join lambda lateral leading left like limit localtime localtimestamp minus natural not notnull null
	offset on only or order outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify recursive references
	returning right select semi session_user show similar some sql summarize symmetric system_user table tablesample then time to
	trailing true union unique unknown unpack unpivot user using variadic verbose when where window with`)

// Name writes a column's name.
func (w *Writer) Name(name string) string {
	switch {
	case plainName.MatchString(name) && !slices.Contains(reserved, name):
		return name
	case w.Dialect == Spark:
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	w.doubleQuoted = true
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// special are the characters that some dialect treats specially within quotes:
// the quote itself, Spark's escapes and variables, and control characters.
var special = regexp.MustCompile(`['\\\x00-\x1f]|\$\{`)

// Text writes a string. It spells out with chr what has no common escape.
func Text(text string) string {
	if !special.MatchString(text) {
		return "'" + text + "'"
	}
	spelt := special.ReplaceAllStringFunc(text, func(match string) string { return fmt.Sprintf("' || chr(%d) || '%s", match[0], match[1:]) })
	return "('" + spelt + "')"
}

// Number writes a finite number. One with many digits gets an exponent, without
// which it would be read as a decimal and rounded on its way to a float.
func Number(v float64) string {
	if text := strconv.FormatFloat(v, 'f', -1, 64); len(text) <= 15 {
		return text
	}
	return strconv.FormatFloat(v, 'e', -1, 64)
}

// Timestamp writes seconds since 1970 as a time in UTC.
func Timestamp(seconds float64) string {
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC().Format("TIMESTAMP '2006-01-02 15:04:05.999999'")
}

// When is one branch of a CASE expression: a condition in SQL, and plain text.
type When struct{ Condition, Result string }

// Case writes the whole expression, whose conditions w has written.
func (w *Writer) Case(branches []When, otherwise string) string {
	var sql strings.Builder
	sql.WriteString("CASE\n")
	if w.doubleQuoted {
		// Spark would take the names for strings, and silently compare those. It cannot parse this.
		sql.WriteString(`  WHEN (SELECT FALSE AS "Spark needs --sql=spark") THEN NULL` + "\n")
	}
	for _, b := range branches {
		fmt.Fprintf(&sql, "  WHEN %s THEN %s\n", b.Condition, Text(b.Result))
	}
	fmt.Fprintf(&sql, "  ELSE %s\nEND", Text(otherwise))
	return sql.String()
}
