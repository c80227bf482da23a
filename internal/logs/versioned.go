package logs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// plainFolders holds the folders that are known to be in no versioned table.
type plainFolders map[string]bool

// check refuses a folder in a Delta, Hudi or Iceberg table. Only the table's own
// log tells which of its files and rows still count.
func (p plainFolders) check(folder string) error {
	if p[folder] {
		return nil
	}
	p[folder] = true
	path, err := filepath.EvalSymlinks(folder)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if kind, scan := tableKind(path); kind != "" {
			return fmt.Errorf("%s is %s table, whose files may hold deleted rows: read it with Spark or with %s, and pass that to Ballast's Python package, or export it as plain Parquet", path, kind, scan)
		}
	}
	return err
}

// tableKind names the kind of table that has its root in a folder, and a way to read one.
func tableKind(folder string) (kind, scan string) {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	}
	metadata, _ := os.ReadDir(filepath.Join(folder, "metadata")) // there is mostly none
	switch {
	case has("_delta_log"):
		return "a Delta", "DuckDB's delta_scan"
	case has(".hoodie"):
		return "a Hudi", "the package hudi"
	case slices.ContainsFunc(metadata, func(e os.DirEntry) bool { return strings.Contains(e.Name(), ".metadata.json") }):
		return "an Iceberg", "DuckDB's iceberg_scan"
	}
	return "", ""
}
