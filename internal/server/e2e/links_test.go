package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("../../..")

	fenced   = regexp.MustCompile("(?s)```.*?```")
	link     = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	unlinked = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, page)
	if err != nil {
		t.Fatal(err)
	}
	return fenced.ReplaceAllString(string(text), "")
}

// anchors spells a page's headings as GitHub does.
func anchors(text string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		all = append(all, strings.ReplaceAll(unlinked.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestLinksLeadFromTheREADMEToEveryPageAndNoneIsBroken(t *testing.T) {
	reached := []string{"README.md"}
	for i := 0; i < len(reached); i++ {
		page := reached[i]
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path.Join(path.Dir(page), file)
			if file == "" {
				target = page
			}
			switch _, err := fs.Stat(repository, target); {
			case strings.Contains(file, "://"):
			case err != nil, anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor):
				t.Errorf("%s links to %s, which is not there", page, match[1])
			case path.Ext(target) == ".md" && !slices.Contains(reached, target):
				reached = append(reached, target)
			}
		}
	}
	err := fs.WalkDir(repository, "docs", func(page string, _ fs.DirEntry, err error) error {
		if path.Ext(page) == ".md" && !slices.Contains(reached, page) {
			t.Errorf("no link leads to %s", page)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
