package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const pythonPackage = "../../python/src/ballast/"

// pythonTypes are the annotations that suit each type of flag.
var pythonTypes = map[string][]string{
	"bool": {"bool"}, "int": {"int"}, "uint64": {"int"}, "float64": {"float"}, "string": {"str", "Path"},
	"stringSlice": {"Names", "Iterable", "Mapping", "str"}, "stringArray": {"Amounts", "Iterable"},
}

func readPython(t *testing.T, file string) string {
	t.Helper()
	source, err := os.ReadFile(pythonPackage + file)
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// keywordsOf returns the annotation of each keyword-only parameter of a function.
func keywordsOf(source, function string) map[string]string {
	_, rest, _ := strings.Cut(source, "def "+function+"(")
	_, rest, _ = strings.Cut(rest, "*,")
	signature, _, _ := strings.Cut(rest, ") ->")
	keywords := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^\s+(\w+): (.+) = `).FindAllStringSubmatch(signature, -1) {
		keywords[match[1]] = match[2]
	}
	return keywords
}

func TestPythonHasAKeywordForEachFlag(t *testing.T) {
	repeated := regexp.MustCompile(`REPEATED = .*`).FindString(readPython(t, "_process.py"))
	for _, c := range []struct {
		command        *cobra.Command
		file, function string
		unshared       []string // flags that Python sets itself, and keywords that are no flags
	}{
		{newEvaluateCommand(), "_analysis.py", "evaluate", []string{"json"}},
		{newExplainCommand(), "_analysis.py", "explain", []string{"json", "sql"}},
		{newPlanCommand(), "_analysis.py", "plan", []string{"json"}},
		{newTrainCommand(), "_training.py", "train", []string{"json", "sample_rows"}},
		{newPredictCommand(), "_scoring.py", "predict", []string{"json", "model", "out"}},
		{newPipeCommand(), "_bandit.py", "__init__", []string{"model", "costs", "limits"}},
	} {
		source := readPython(t, c.file)
		keywords, docs := keywordsOf(source, c.function), source+readPython(t, "_command.py")
		c.command.Flags().VisitAll(func(flag *pflag.Flag) {
			name, kind := strings.ReplaceAll(flag.Name, "-", "_"), flag.Value.Type()
			if name == "class" {
				name = "class_"
			}
			if flag.Hidden || slices.Contains(c.unshared, name) {
				return
			}
			annotation, suits := keywords[name], pythonTypes[kind]
			delete(keywords, name)
			if suits == nil { // a type of the project's own
				suits = []string{"str", "int", "float"}
			}
			if !slices.ContainsFunc(suits, func(word string) bool { return strings.Contains(annotation, word) }) {
				t.Errorf("%s in %s needs the keyword `%s: %s | None = None,` for --%s", c.function, pythonPackage+c.file, name, suits[0], flag.Name)
			}
			if !regexp.MustCompile(`(?m)^\s*(\w+, )*` + name + `(, \w+)*: [^=\n]{9}.*[^,\n]$`).MatchString(docs) {
				t.Errorf("the docstring of %s in %s needs the line `%s: %s.`", c.function, pythonPackage+c.file, name, flag.Usage)
			}
			if isRepeated := kind == "stringArray"; isRepeated != strings.Contains(repeated, `"`+name+`"`) {
				t.Errorf("REPEATED in %s_process.py must hold %q only if --%s is given once for each value, which is %t", pythonPackage, name, flag.Name, isRepeated)
			}
		})
		for name := range keywords {
			if !slices.Contains(c.unshared, name) {
				t.Errorf("%s in %s has the keyword %s, and the command has no such flag: delete it", c.function, pythonPackage+c.file, name)
			}
		}
	}
}
