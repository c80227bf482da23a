package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestOtherProgramsParquet holds the reader and the writer to pyarrow, pandas
// and DuckDB. `.ci/run parquet` installs them.
func TestOtherProgramsParquet(t *testing.T) {
	python := os.Getenv("BALLAST_TEST_PARQUET_PYTHON")
	if python == "" {
		t.Skip("BALLAST_TEST_PARQUET_PYTHON does not name a Python that has pyarrow, pandas and DuckDB")
	}
	script, err := filepath.Abs("testdata/writers.py")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	run := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), python, append([]string{script}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	model := func(path string) []byte {
		onLog(t, 0, "", "train --out model "+path)
		saved, err := os.ReadFile("model")
		if err != nil {
			t.Fatal(err)
		}
		return saved
	}
	run()
	for reference, copies := range map[string]int{"flat/reference.csv": 14, "nested/reference.jsonl": 3, "export/reference.jsonl": 4} {
		want := model(reference)
		paths, _ := filepath.Glob(filepath.Dir(reference) + "/*")
		if len(paths) != 1+copies {
			t.Errorf("beside %s are %q", reference, paths)
		}
		for _, path := range paths {
			if !bytes.Equal(model(path), want) {
				t.Errorf("%s gives another model than %s", path, reference)
			}
		}
	}
	const predict = "predict --model model flat/duckdb.parquet --greedy --keep city"
	want, _ := onLog(t, 0, "", predict)
	onLog(t, 0, "", predict+" --out decisions.parquet")
	if got := run("decisions.parquet"); got != want {
		t.Errorf("the decisions in Parquet are\n%.300s\nand in CSV\n%.300s", got, want)
	}
}
