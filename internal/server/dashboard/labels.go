package dashboard

import (
	"fmt"

	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// labelLength is how many characters of an id fit a legend on a phone.
const labelLength = 32

// labels are short forms of actions' names, no two of them alike.
type labels map[string]string

func newLabels(actions []digest.Action) labels {
	alike := map[string][][]rune{}
	for _, a := range actions {
		alike[ends(a.Name)] = append(alike[ends(a.Name)], []rune(a.Name))
	}
	l, taken := labels{}, map[string]int{}
	for _, a := range actions {
		label := ends(a.Name)
		if others := alike[label]; len(others) > 1 {
			label = whereItDiffers([]rune(a.Name), others)
		}
		taken[label]++
		if taken[label] > 1 {
			label = fmt.Sprintf("%s (%d)", label, taken[label])
		}
		l[a.Name] = label
	}
	return l
}

// of also takes an id that has no row.
func (l labels) of(name string) string {
	if label, ok := l[name]; ok {
		return label
	}
	return ends(name)
}

// ends cuts the middle out of a long name.
func ends(name string) string {
	runes := []rune(name)
	if len(runes) <= labelLength {
		return name
	}
	return string(runes[:labelLength/2-1]) + "…" + string(runes[len(runes)-labelLength/2:])
}

// whereItDiffers shows the part of a name at which it parts from the last of the others.
func whereItDiffers(name []rune, others [][]rune) string {
	shared := 0
	for _, other := range others {
		n := 0
		for n < min(len(name), len(other)) && name[n] == other[n] {
			n++
		}
		if n < max(len(name), len(other)) {
			shared = max(shared, n)
		}
	}
	from := max(min(shared-labelLength/3, len(name)-labelLength+1), 0)
	label := shorten(string(name[from:]), labelLength-1)
	if from > 0 {
		return "…" + label
	}
	return label
}
