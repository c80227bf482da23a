package dashboard

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"time"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

var formats = template.FuncMap{
	"number":     report.Number,
	"percent":    report.Percent,
	"plain":      func(i stats.Interval) estimate { return describe(i, "") },
	"signed":     func(i stats.Interval) estimate { return describe(i, "+") },
	"count":      count[int64],
	"tally":      count[int],
	"some":       some[int],
	"beside":     beside,
	"hundredths": func(share float64) string { return strconv.FormatFloat(100*share, 'g', 12, 64) },
}

func count[N int | int64](n N) string { return report.Count(int(n)) }

// estimate is an interval in words.
type estimate struct{ Mean, Range string }

// describe gives an estimate and its ends to the same decimal place, with plus
// before those that are positive.
func describe(i stats.Interval, plus string) estimate {
	format := func(v float64) string {
		text := beside(v, max(math.Abs(i.Low), math.Abs(i.High)))
		if v > 0 {
			return plus + text
		}
		return text
	}
	return estimate{format(i.Mean), format(i.Low) + " to " + format(i.High)}
}

// beside gives a number to the same decimal place as another that stands by it.
func beside(v, other float64) string {
	if size := max(math.Abs(v), math.Abs(other)); size >= 1e-3 && size < 999.95 {
		return strconv.FormatFloat(v, 'f', 3-int(math.Floor(math.Log10(size))), 64)
	}
	return report.Number(v)
}

// some returns a count with its noun, such as "1 reward" or "2 rewards".
func some[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// shorten cuts text to a number of characters.
func shorten(text string, most int) string {
	if start := fmt.Sprintf("%.*s", most, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}

// clock is the present, in the reader's zone.
type clock struct{ now time.Time }

// At gives a time, with as much of its date as differs from today's.
func (c clock) At(t time.Time) string {
	t = t.In(c.now.Location())
	switch {
	case t.Year() != c.now.Year():
		return t.Format("Jan 2 2006, 15:04")
	case t.YearDay() != c.now.YearDay():
		return t.Format("Jan 2, 15:04")
	}
	return t.Format(time.TimeOnly)
}

// Between gives a stretch of time.
func (c clock) Between(from, to time.Time) string {
	start, end := c.At(from), c.At(to)
	if len(start) > len(time.TimeOnly) && len(end) == len(time.TimeOnly) {
		end = "today, " + end
	}
	return "from " + start + " to " + end
}

// Ago says how long ago a time was.
func (c clock) Ago(t time.Time) string {
	switch {
	case t.IsZero():
		return "never"
	case c.now.Sub(t) < 2*time.Second:
		return "just now"
	}
	return roughly(c.now.Sub(t).Truncate(time.Second)) + " ago"
}

func roughly(d time.Duration) string {
	switch {
	case d < 10*time.Second && d%time.Second != 0:
		return d.Round(time.Millisecond).String()
	case d < 2*time.Minute:
		return some(int(d.Seconds()), "second")
	case d < 2*time.Hour:
		return some(int(d.Minutes()), "minute")
	case d < 48*time.Hour:
		return some(int(d.Hours()), "hour")
	}
	return some(int(d.Hours()/24), "day")
}

// period is a choice of how far back a view reaches.
type period struct {
	Key, Label string
	span       time.Duration
}

var periods = []period{
	{"hour", "Hour", time.Hour},
	{"day", "Day", 24 * time.Hour},
	{"week", "Week", 7 * 24 * time.Hour},
	{"month", "Month", 30 * 24 * time.Hour},
	{"all", "All", 0},
}

func findPeriod(key string) period {
	for _, p := range periods {
		if p.Key == key {
			return p
		}
	}
	return periods[len(periods)-1]
}
