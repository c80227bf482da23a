package judge

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
)

const (
	clockBins, maxClocks = 24, 4
	// rowOrder names the clock that every log has.
	rowOrder = "the order of the rows"
)

var timeName = regexp.MustCompile(`(?i)time|date|(^|[^a-z])(at|ts|epoch)$`)

// clock puts rows in order of time, where no number does: by a time that is
// written as text, or by their place in the file.
type clock struct {
	name string
	read func(*accumulate.Row) (at float64, ok bool)
	cuts []float64
}

// bin is 0 for a row that has no time.
func (c *clock) bin(r *accumulate.Row) uint8 {
	at, ok := c.read(r)
	if !ok {
		return 0
	}
	below, _ := slices.BinarySearch(c.cuts, at)
	return uint8(1 + below)
}

func clocksOf(sample []accumulate.Row, survey *accumulate.Survey) (clocks []clock) {
	texts := map[string][]string{}
	for i := range sample {
		for _, item := range sample[i].Context.Items() {
			if len(item.Category) >= len("1/2/06") {
				texts[item.Name] = append(texts[item.Name], item.Category)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if 2*len(texts[name]) < len(sample) || len(clocks) >= maxClocks {
			continue
		}
		for _, layout := range layoutsOf(texts[name]) {
			clocks = append(clocks, textClock(name, layout))
		}
	}
	if !survey.IsGrouped() {
		clocks = append(clocks, clock{name: rowOrder, read: func(r *accumulate.Row) (float64, bool) { return float64(r.Line), true }})
	}
	for i := range clocks {
		clocks[i].cut(sample)
	}
	return clocks
}

func (c *clock) cut(sample []accumulate.Row) {
	var times []float64
	for i := range sample {
		if at, ok := c.read(&sample[i]); ok {
			times = append(times, at)
		}
	}
	slices.Sort(times)
	for i := 1; i < clockBins-1 && len(times) > 0; i++ {
		c.cuts = append(c.cuts, times[i*len(times)/(clockBins-1)])
	}
}

// dateLayouts have spaces for every mark, and start with the date.
var dateLayouts = []string{"2006 1 2", "2 1 2006", "1 2 2006", "2 1 06", "1 2 06", "2 Jan 2006", "Jan 2 2006", "2 Jan 06", "2 January 2006", "January 2 2006", "20060102"}

var (
	weekday = regexp.MustCompile(`^(?i:mon|tue|wed|thu|fri|sat|sun)[a-zA-Z]*`)
	word    = regexp.MustCompile(`\d+|[A-Za-z]{3,}`)
)

// readTime reads a date by a layout, and then any hour and minute. It needs only
// to put times in order, so it passes over the zone.
func readTime(layout, text string) (seconds float64, ok bool) {
	size := strings.Count(layout, " ") + 1
	words := word.FindAllString(weekday.ReplaceAllString(text, ""), size+2)
	if len(words) < size {
		return 0, false
	}
	at, err := time.Parse(layout+" 15 4", strings.Join(words, " "))
	if err != nil {
		at, err = time.Parse(layout, strings.Join(words[:size], " "))
	}
	return float64(at.Unix()), err == nil
}

// layoutsOf returns those that read nearly all of some texts: two, if the day
// cannot be told from the month.
func layoutsOf(texts []string) (layouts []string) {
	const tried = 60
	texts = texts[:min(len(texts), tried)]
	for _, layout := range dateLayouts {
		failed := 0
		for i := 0; i < len(texts) && failed <= len(texts)/10; i++ {
			if _, ok := readTime(layout, texts[i]); !ok {
				failed++
			}
		}
		if failed <= len(texts)/10 {
			layouts = append(layouts, layout)
		}
	}
	return layouts[:min(len(layouts), 2)]
}

func textClock(name, layout string) clock {
	return clock{name: name, read: func(r *accumulate.Row) (float64, bool) {
		for _, item := range r.Context.Items() {
			if item.Name == name {
				return readTime(layout, item.Category)
			}
		}
		return 0, false
	}}
}
