package policytree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/binning"
	"github.com/ballast-bandits/ballast/internal/analysis/sqltext"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const (
	oddNumber   = "Spend \"in\" `€`; --"
	oddCategory = "user"
)

var oddTexts = []string{`O'Brien`, `back\slash\'`, "'); DROP TABLE t; --", "two\nlines ${x}", "köln"}

// warehouse is a table with every kind of column, and trees on it.
type warehouse struct {
	Columns []string           `json:"columns"`
	Rows    []ballast.Features `json:"rows"`
	Queries []string           `json:"queries"`
	want    [][]string         // for each query, each row's action
}

func newWarehouse(t *testing.T, dialect sqltext.Dialect) *warehouse {
	w, random := &warehouse{Columns: []string{"id", oddNumber, oddCategory, "member", "zip", "tags", "third"}}, rand.New(rand.NewPCG(1, 2))
	var contexts []*feature.Set
	for id := range 600 {
		row := ballast.Features{
			oddNumber: 100 * random.NormFloat64(), oddCategory: oddTexts[random.IntN(len(oddTexts))], "member": random.IntN(2) == 0,
			"zip": 94107 + random.IntN(3), "tags": oddTexts[random.IntN(3):3], "third": float64(random.IntN(4)) / 3,
		}
		delete(row, w.Columns[random.IntN(6)])
		context := ballast.Features{}
		for name, value := range row {
			context[name] = value
		}
		if zip, ok := row["zip"]; ok {
			context["zip"] = fmt.Sprint(zip) // a code
		}
		set, err := feature.Freeze(context)
		if err != nil {
			t.Fatal(err)
		}
		row["id"] = id
		w.Rows, contexts = append(w.Rows, row), append(contexts, set)
	}
	scheme := binning.Fit(contexts, nil)
	for range 40 {
		// The best action turns on random bins of two columns.
		a, b, liked := random.IntN(len(scheme.Columns)), random.IntN(len(scheme.Columns)), random.Uint64()
		rows := make([]Row, len(contexts))
		for i, context := range contexts {
			rows[i] = Row{Bins: scheme.Encode(context), Scores: make([]float64, 4)}
			coarse := func(column int) int {
				bins := scheme.Columns[column].Bins()
				return (int(rows[i].Bins[column])*min(bins, 6) + bins - 1) / bins
			}
			rows[i].Scores[liked>>coarse(a)&1+2*(liked>>(8+coarse(b))&1)] = 1
		}
		tree := Grow(scheme, rows)
		rules, actions := tree.Rules(), make([]string, len(rows))
		for i, row := range rows {
			actions[i] = oddTexts[rules[tree.RuleOf(row.Bins)].Action]
		}
		w.Queries, w.want = append(w.Queries, tree.SQL(dialect, oddTexts, 4)), append(w.want, actions)
	}
	return w
}

func (w *warehouse) check(t *testing.T, got [][]string) {
	t.Helper()
	for i, query := range w.Queries {
		if i >= len(got) || !slices.Equal(got[i], w.want[i]) {
			t.Errorf("some rows do not get the action of their rule from\n%s", query)
		}
	}
}

func TestSQLHasEveryKindOfCondition(t *testing.T) {
	all := strings.Join(newWarehouse(t, sqltext.Standard).Queries, "\n")
	for _, want := range []string{
		`"Spend ""in"" ` + "`€`" + `; --" <= `, `"user" NOT IN (`, `('O' || chr(39) || 'Brien')`, "zip = '94108'", " IS NULL)",
		"COALESCE(CAST(member AS INTEGER), 0) <> 0", "array_position(tags, ", "third > 3.333333333333333e-01",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("no rule has %s", want)
		}
	}
}

func TestSQLOnPostgres(t *testing.T) {
	db, err := pgx.Connect(t.Context(), storetest.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close(t.Context())
	w, columns := newWarehouse(t, sqltext.Standard), ""
	for i, kind := range []string{"int", "float8", "text", "bool", "int", "text[]", "float8"} {
		columns += "," + pgx.Identifier{w.Columns[i]}.Sanitize() + " " + kind
	}
	if _, err := db.Exec(t.Context(), "CREATE TABLE t AS SELECT * FROM json_to_recordset($1) AS x("+columns[1:]+")", w.Rows); err != nil {
		t.Fatal(err)
	}
	got := make([][]string, len(w.Queries))
	for i, query := range w.Queries {
		if err := db.QueryRow(t.Context(), "SELECT array_agg("+query+" ORDER BY id) FROM t").Scan(&got[i]); err != nil {
			t.Fatalf("%v:\n%s", err, query)
		}
	}
	w.check(t, got)
}

func TestSQLOnDuckDB(t *testing.T) {
	runInPython(t, "BALLAST_TEST_PARQUET_PYTHON", "duckdb", sqltext.Standard)
}

func TestSQLOnSpark(t *testing.T) {
	runInPython(t, "BALLAST_TEST_SPARK_PYTHON", "spark", sqltext.Spark)
}

func runInPython(t *testing.T, variable, engine string, dialect sqltext.Dialect) {
	python := os.Getenv(variable)
	if python == "" {
		t.Skipf("%s does not name a Python that has %s", variable, engine)
	}
	w := newWarehouse(t, dialect)
	input, err := json.Marshal(map[string]any{"warehouse": w, "standard": newWarehouse(t, sqltext.Standard).Queries})
	if err != nil {
		t.Fatal(err)
	}
	var said bytes.Buffer
	cmd := exec.CommandContext(t.Context(), python, "testdata/run_sql.py", engine)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &said
	output, err := cmd.Output()
	var got [][]string
	if err != nil || json.Unmarshal(output, &got) != nil {
		t.Fatalf("%v: %s%.500s", err, &said, output)
	}
	w.check(t, got)
}
