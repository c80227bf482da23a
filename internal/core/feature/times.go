package feature

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const secondsInDay = 24 * 60 * 60

// Seconds is what a moment means as a feature: the seconds since 1970.
func Seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// ParseTime reads a date, a moment, a time of day or a duration, as ISO 8601,
// data frames, databases and spreadsheets write them. It returns seconds: since 1970, since
// midnight, or in all. A moment without a zone is in UTC.
func ParseTime(text string) (seconds float64, ok bool) {
	if !mayBeTime(text) {
		return 0, false
	}
	switch {
	case strings.Contains(text, " day"):
		return parseDays(text)
	case len(text) >= len("1.1.2026") && spelledDate.MatchString(text):
		return parseSpelledDate(text)
	case text[0] == 'P':
		return parseISODuration(text)
	case len(text) >= len(time.DateOnly) && (text[4] == '-' || text[4] == '/'):
		return parseMoment(text)
	case strings.Contains(text, ":"):
		return parseSignedClock(text)
	}
	return parsePeriod(text)
}

// AsTime returns the number that a category stands for if it spells a time, and
// otherwise the item itself.
func (it *Item) AsTime() (Item, bool) {
	if it.Value != 1 {
		return *it, false
	}
	name, text := it.Name, it.Category
	if text == "" { // Vowpal Wabbit's way to write a category
		name, text, _ = strings.Cut(name, "=")
	}
	if seconds, ok := ParseTime(text); ok {
		return Item{Key: Hash(name), Value: seconds, Name: name}, true
	}
	return *it, false
}

// mayBeTime is a quick test that nearly all other categories fail.
func mayBeTime(text string) bool {
	if len(text) < 3 || len(text) > 48 {
		return false
	}
	return isDigit(text[0]) || text[0] == '-' || text[0] == 'P' && (text[1] == 'T' || isDigit(text[1])) ||
		len(text) >= len("May 1, 2026") && strings.Contains(text, ", ")
}

// The ways in which spreadsheets write a date beyond doubt, and the time after one.
var (
	spelledDate  = regexp.MustCompile(`^(\d\d?\.\d\d?\.\d{4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?, \d{4}|\d{4}/(\d/|\d\d/\d\b))`)
	dateLayouts  = []string{"2.1.2006", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "2006/1/2"}
	clockLayouts = []string{"", " 15:04", " 15:04:05", " 3:04 PM", " 3:04:05 PM"}
)

func parseSpelledDate(text string) (float64, bool) {
	for _, layout := range dateLayouts {
		if moment, ok := ParseDate(layout, text); ok {
			return Seconds(moment), true
		}
	}
	return 0, false
}

// ParseDate reads a date in one of package time's layouts, and any time of day after it.
func ParseDate(layout, text string) (time.Time, bool) {
	for _, clock := range clockLayouts {
		if moment, err := time.Parse(layout+clock, text); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// parseMoment reads 2026-01-31 or 2026/01/31, and any time and zone after it.
func parseMoment(text string) (float64, bool) {
	layout, rest := time.DateOnly, text[len(time.DateOnly):]
	if text[4] == '/' {
		layout = "2006/01/02"
	}
	day, err := time.Parse(layout, text[:len(layout)])
	if err != nil || rest == "" {
		return Seconds(day), err == nil
	}
	if rest[0] != 'T' && rest[0] != ' ' {
		return 0, false
	}
	rest = strings.TrimSuffix(strings.TrimSuffix(rest[1:], "Z"), " UTC")
	offset, hasOffset := 0.0, true
	if i := strings.LastIndexAny(rest, "+-"); i >= 0 {
		offset, hasOffset = parseOffset(rest[i:])
		rest = strings.TrimSuffix(rest[:i], " ")
	}
	clock, hasClock := parseClock(rest)
	return Seconds(day) - offset + clock, hasOffset && hasClock && clock <= secondsInDay
}

// parseOffset reads +01, +0100 or +01:00.
func parseOffset(text string) (float64, bool) {
	switch len(text) {
	case len("+01"):
		text += ":00"
	case len("+0100"):
		text = text[:3] + ":" + text[3:]
	}
	return parseSignedClock(text)
}

func parseSignedClock(text string) (float64, bool) {
	if rest, isNegative := strings.CutPrefix(text, "-"); isNegative {
		seconds, ok := parseClock(rest)
		return -seconds, ok
	}
	return parseClock(strings.TrimPrefix(text, "+"))
}

// parseClock reads 9:30, 09:30:15 or 09:30:15.25. A duration's hours may pass 24.
func parseClock(text string) (float64, bool) {
	hourText, rest, _ := strings.Cut(text, ":")
	minuteText, secondText, hasSeconds := strings.Cut(rest, ":")
	if !hasSeconds {
		secondText = "00"
	}
	wholeText, fraction, _ := strings.Cut(secondText, ".")
	if !isDigits(hourText) || !isSixtieth(minuteText) || !isSixtieth(wholeText) || fraction != "" && !isDigits(fraction) {
		return 0, false
	}
	return decimal(hourText)*3600 + decimal(minuteText)*60 + decimal(secondText), true
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func isSixtieth(text string) bool { return len(text) == 2 && text[0] <= '5' && isDigits(text) }

// decimal reads a number that is known to be sound. No text at all is 0.
func decimal(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// parseDays reads "3 days", "1 day, 2:00:00" or "-1 days +23:00:00".
func parseDays(text string) (float64, bool) {
	count, rest, _ := strings.Cut(text, " day")
	clock, ok := 0.0, true
	rest = strings.TrimLeft(strings.TrimPrefix(rest, "s"), ", ")
	if rest != "" {
		clock, ok = parseSignedClock(rest)
	}
	return decimal(count)*secondsInDay + clock, ok && isDigits(strings.TrimPrefix(count, "-"))
}

var isoDuration = regexp.MustCompile(`^P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)

// parseISODuration reads P1DT2H30M. Months and years have no fixed length.
func parseISODuration(text string) (float64, bool) {
	if !strings.ContainsAny(text[len(text)-1:], "DHMS") {
		return 0, false
	}
	parts := isoDuration.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	return decimal(parts[1])*secondsInDay + decimal(parts[2])*3600 + decimal(parts[3])*60 + decimal(parts[4]), true
}

// parsePeriod reads a month, 2026-01, or a quarter, 2026Q1, as its start. So
// short a text is more likely a code, unless its year is near ours.
func parsePeriod(text string) (float64, bool) {
	if len(text) < len("2026Q1") || !isDigits(text[:4]) || !isDigits(text[5:]) {
		return 0, false
	}
	year, month := int(decimal(text[:4])), int(decimal(text[5:]))
	switch {
	case text[4] == 'Q' && len(text) == len("2026Q1"):
		month = 3*month - 2
	case text[4] != '-' || len(text) != len("2026-01"):
		return 0, false
	}
	return Seconds(time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC)), year >= 1900 && year < 2200 && month >= 1 && month <= 12
}
