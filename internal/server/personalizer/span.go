package personalizer

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	maxDays = 36500
)

// Personalizer's documents write a duration as .NET's TimeSpan, "1.02:30:00",
// or as ISO 8601 does, "P1DT2H30M". Each form captures the spanUnits.
var (
	spanUnits = []time.Duration{day, time.Hour, time.Minute, time.Second}
	spanForms = []*regexp.Regexp{
		regexp.MustCompile(`^(?:(\d+)\.)?([01]?\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d+)?)$`),
		regexp.MustCompile(`^P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`),
	}
)

func parseSpan(text string) (time.Duration, error) {
	total := 0.0
	for _, form := range spanForms {
		if match := form.FindStringSubmatch(text); match != nil {
			for i, unit := range spanUnits {
				count, _ := strconv.ParseFloat(match[i+1], 64) // 0 if absent, and infinite if huge
				total += count * float64(unit)
			}
		}
	}
	if total < float64(time.Millisecond) || total > float64(maxDays*day) {
		return 0, fmt.Errorf(`%.100q is not a duration from 1 ms to %d days: write it like "PT10M", "P2D" or "00:10:00"`, text, maxDays)
	}
	return time.Duration(math.Round(total)), nil
}

// formatSpan writes ISO 8601, as Personalizer's specification asks.
func formatSpan(d time.Duration) string {
	var text strings.Builder
	text.WriteString("P")
	for i, unit := range spanUnits {
		count := float64(d / unit)
		if unit == time.Second {
			count = d.Seconds()
		}
		if count > 0 {
			text.WriteString(strconv.FormatFloat(count, 'f', -1, 64) + "DHMS"[i:i+1])
		}
		d %= unit
		if unit == day && d > 0 {
			text.WriteString("T")
		}
	}
	return text.String()
}
