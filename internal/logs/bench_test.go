package logs

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkVW reads 10,000 events, as train does.
func BenchmarkVW(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	features := func(text []byte, format string, count int) []byte {
		for i := range count {
			text = fmt.Appendf(text, format, i, random.NormFloat64(), random.IntN(50000))
		}
		return append(text, '\n')
	}
	adf := func(actionFeatures int) func([]byte) []byte {
		return func(text []byte) []byte {
			text = features(append(text, "shared |U"...), " x%[1]d:%.4[2]f", 20)
			chosen := random.IntN(10)
			for action := range 10 {
				if action == chosen {
					text = append(text, "0:1.5:0.1 "...)
				}
				text = features(fmt.Appendf(text, "|A action=a%d", action), " f%[1]d:%.4[2]f", actionFeatures)
			}
			return append(text, '\n')
		}
	}
	for _, kind := range []struct {
		name  string
		event func([]byte) []byte
	}{
		{"named-actions", adf(0)},
		{"changing-actions", adf(4)},
		{"sparse", func(text []byte) []byte { return features(append(text, "1:1:0.5 |"...), " w%[3]d", 78) }},
	} {
		var text []byte
		for range 10000 {
			text = kind.event(text)
		}
		b.Run(kind.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				log, err := Open([]string{"-"}, Options{Stdin: bytes.NewReader(text), ChosenOnly: true})
				if err == nil {
					err = log.Each(b.Context(), func(*Event) error { return nil })
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
