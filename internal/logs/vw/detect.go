package vw

import (
	"bytes"
	"regexp"
)

// vwHead is what may stand before the first bar: the kind of line or labels,
// perhaps after a tab, and then a tag.
var vwHead = regexp.MustCompile(`^(` +
	`([^\t,;]*\t)?(shared|\d+(:[^\s,;]*)*|[^\s,;:]+(:[-+.\deE]+){1,2}) +([^\s,;]+ +)*\S*` +
	`|(ccb|slates) +(shared|action|slot)\b.*|ca +[-+.\d].*|ca +` +
	`|(shared|\d+(:[^\s,;]*)*)\t\s*|'\S*\s*|\d+:[^\s,;]+|shared)?$`)

// listsActions matches the head of a line that names several actions, as only --cb does.
var listsActions = regexp.MustCompile(`^(\d+(:\S+)? +){2,}$`)

// LooksLikeText reports whether a file that starts with line is Vowpal Wabbit text.
func LooksLikeText(line []byte) bool {
	head, _, found := bytes.Cut(line, []byte("|"))
	return found && vwHead.Match(head)
}

// IsMultiLine tells the text of --cb_adf from that of --cb. Without a shared
// line, it goes by the blocks between blank lines: an event of --cb_adf has
// several lines, and at most one label.
func IsMultiLine(sample []byte) bool {
	votes, blocks, size, labels, labelled := 0, 0, 0, 0, false
	endBlock := func() {
		switch {
		case labels > 1:
			votes--
		case size > 1:
			votes++
		}
		blocks, size, labels = blocks+min(size, 1), 0, 0
	}
	for line := range bytes.Lines(sample) {
		head, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte("|"))
		if _, rest, hasTab := bytes.Cut(head, []byte("\t")); hasTab && !bytes.HasPrefix(head, []byte("shared")) {
			head = rest
		}
		switch {
		case len(bytes.TrimSpace(line)) == 0:
			endBlock()
			continue
		case bytes.HasPrefix(head, []byte("shared")):
			return true
		case listsActions.Match(head):
			return false
		case bytes.Contains(head, []byte(":")):
			labels, labelled = labels+1, true
		}
		size++
	}
	endBlock()
	return votes > 0 && (blocks > 1 || labelled)
}
