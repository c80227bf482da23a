package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// overlay writes, in dir, the files with which `go build -overlay` switches the
// part off, and returns the path to give it. learner is that package's folder.
func (p part) overlay(learner, dir string) (string, error) {
	sources := map[string][]byte{}
	for constant, value := range p.constants {
		folder, name, _ := strings.Cut(constant, ".")
		paths, err := filepath.Glob(filepath.Join(learner, folder, "*.go"))
		if err != nil {
			return "", err
		}
		found := false
		for _, path := range paths {
			source := sources[path]
			if source == nil {
				if source, err = os.ReadFile(path); err != nil {
					return "", err
				}
			}
			if changed := redefine(source, name, value); changed != nil {
				sources[path], found = changed, true
			}
		}
		if !found {
			return "", fmt.Errorf("%s has no constant %s", filepath.Join(learner, folder), name)
		}
	}
	replace := map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[path], source, 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, data, 0o600)
}

// redefine returns source with another value for a constant, or nil if it does not define it.
func redefine(source []byte, name, value string) []byte {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		return nil
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
			if i := slices.IndexFunc(spec.Names, func(n *ast.Ident) bool { return n.Name == name }); i >= 0 {
				old := spec.Values[i]
				return slices.Concat(source[:old.Pos()-file.FileStart], []byte(value), source[old.End()-file.FileStart:])
			}
		}
	}
	return nil
}
