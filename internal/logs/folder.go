package logs

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// file is one part of a log.
type file struct {
	path      string
	constants []grid.Constant // from the folders above it
}

// Files returns the files that paths stand for, in the order of reading.
func Files(paths []string) ([]string, error) {
	files, err := listFiles(paths)
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.path
	}
	return names, err
}

// listFiles replaces each folder among paths with the parts in it.
func listFiles(paths []string) (files []file, err error) {
	seen, below, plain := map[string]bool{}, map[string]bool{}, plainFolders{}
	for _, path := range paths {
		parts := []string{path}
		if info, err := os.Stat(path); path != "-" && err != nil {
			return nil, err
		} else if path != "-" && info.IsDir() {
			if err := plain.check(path); err != nil {
				return nil, err
			}
			if parts, err = partsIn(path, below); err != nil {
				return nil, err
			}
			if len(parts) == 0 {
				return nil, fmt.Errorf("%s: the folder has no files to read", path)
			}
		}
		for _, part := range parts {
			if seen[filepath.Clean(part)] {
				return nil, fmt.Errorf("%s is named twice, so its rows would count twice", part)
			}
			if err := plain.check(filepath.Dir(part)); err != nil && part != "-" {
				return nil, err
			}
			seen[filepath.Clean(part)] = true
			files = append(files, file{part, partitionOf(part)})
		}
	}
	settleConstants(files, below)
	return files, nil
}

var digits = regexp.MustCompile(`\d+`)

// partsIn lists the files under a folder, with day=9 before day=10, and adds
// the keys of its folders to keys. Like Spark, it passes over names that start
// with "." or "_", such as _SUCCESS.
func partsIn(folder string, keys map[string]bool) (parts []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	padded := map[string]string{}
	for _, entry := range entries {
		padded[entry.Name()] = digits.ReplaceAllStringFunc(entry.Name(), func(number string) string { return fmt.Sprintf("%020s", number) })
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(padded[a.Name()], padded[b.Name()]) })
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(folder, name)
		if name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") {
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			if c, ok := constantOf(name); ok {
				keys[c.Name] = true
			}
			inner, err := partsIn(path, keys)
			if err != nil {
				return nil, err
			}
			parts = append(parts, inner...)
		case info.Size() > 0:
			parts = append(parts, path)
		}
	}
	return parts, nil
}

// partitionOf returns the columns that the folders in a path stand for.
func partitionOf(path string) (constants []grid.Constant) {
	for folder := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		if c, ok := constantOf(folder); ok {
			constants = append(constants, c)
		}
	}
	return constants
}

// constantOf reads a folder's name of the form key=value.
func constantOf(folder string) (grid.Constant, bool) {
	unescaped := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	key, value, found := strings.Cut(folder, "=")
	if value == "__HIVE_DEFAULT_PARTITION__" {
		value = ""
	}
	return grid.Constant{Name: unescaped(key), Text: unescaped(value)}, found && key != ""
}

// settleConstants gives each key one kind in all parts. It drops the keys that
// are only in the way to the log: those not below a folder that was named, and
// the same for every part.
func settleConstants(files []file, below map[string]bool) {
	const null = "NULL" // as in CSV, it is a missing number, or else text
	first, varies, hasNumber, hasWord := map[string]string{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range files {
		for _, c := range f.constants {
			if _, ok := first[c.Name]; !ok {
				first[c.Name] = c.Text
			}
			_, isNumber := parse.Quantity(c.Text)
			varies[c.Name] = varies[c.Name] || first[c.Name] != c.Text
			hasNumber[c.Name] = hasNumber[c.Name] || isNumber
			hasWord[c.Name] = hasWord[c.Name] || !isNumber && c.Text != "" && c.Text != null
		}
	}
	for i := range files {
		f := &files[i]
		f.constants = slices.DeleteFunc(f.constants, func(c grid.Constant) bool { return !below[c.Name] && !varies[c.Name] })
		for j, c := range f.constants {
			switch {
			case hasWord[c.Name] || !hasNumber[c.Name]:
				f.constants[j].Kind = grid.Text
			case c.Text == null:
				f.constants[j].Kind, f.constants[j].Text = grid.Numbers, ""
			default:
				f.constants[j].Kind = grid.Numbers
			}
		}
	}
}
