package cli

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// To a model of format 2, a date in Parquet is days and one in text is a
// category, even once it has been trained further and saved again.
func TestAnOldModelKeepsItsMeanings(t *testing.T) {
	type row struct {
		X int32 `parquet:"x,date"`
	}
	var dates bytes.Buffer
	if err := parquet.Write(&dates, []row{{1}}); err != nil {
		t.Fatal(err)
	}
	const old = "../../testdata/v2-default.model"
	again := filepath.Join(t.TempDir(), "model")
	onLog(t, 0, "x,action,reward\n0,a,0\n", "train - --model "+old+" --out "+again)
	for _, model := range []string{old, again} {
		scores := func(rows string) string {
			stdout, _ := onLog(t, 0, rows, "predict - --greedy --scores --json --model "+model)
			_, after, _ := strings.Cut(stdout, `"estimates"`)
			return after
		}
		if got, want := scores(dates.String()), scores("x\n1\n"); got != want {
			t.Errorf("a date in Parquet gives %s, want %s", got, want)
		}
		if got, want := scores("x\n1970-01-02\n"), scores("x\n86400\n"); got == want {
			t.Errorf("a date in text is taken for seconds: %s", got)
		}
	}
}
