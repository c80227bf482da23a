package parse

import (
	"bytes"
	"strconv"
	"testing"
)

// BenchmarkFloat shows what Float buys over strconv on the short numbers of logs.
func BenchmarkFloat(b *testing.B) {
	numbers := bytes.Fields([]byte("1 0.5 -0.7312 129.90 0 41 1.2045 -3"))
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			for _, number := range numbers {
				Float(number)
			}
		}
	})
	b.Run("strconv", func(b *testing.B) {
		for b.Loop() {
			for _, number := range numbers {
				_, _ = strconv.ParseFloat(string(number), 64)
			}
		}
	})
}
