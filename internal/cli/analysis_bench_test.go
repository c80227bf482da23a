package cli

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkWideLog runs each command on a million rows of 20 features and 4 actions.
func BenchmarkWideLog(b *testing.B) {
	folder, random, text := b.TempDir(), rand.New(rand.NewPCG(1, 17)), []byte(nil)
	for i := range 20 {
		text = fmt.Appendf(text, "x%d,", i)
	}
	text = append(text, "action,reward\n"...)
	for range 1_000_000 {
		action, x, reward := random.IntN(4), 0.0, math.Exp(1.5*random.NormFloat64())
		for range 20 {
			x = random.NormFloat64()
			text = fmt.Appendf(text, "%.3f,", x)
		}
		if action == 0 && x <= 0.5 || action == 1 && x > 0.5 {
			reward *= 2
		}
		text = fmt.Appendf(text, "%d,%.4f\n", action, reward)
	}
	log := filepath.Join(folder, "wide.csv")
	if err := os.WriteFile(log, text, 0o600); err != nil {
		b.Fatal(err)
	}
	for _, words := range [][]string{{"train", log, "--out", filepath.Join(folder, "model")}, {"evaluate", log}, {"explain", log}} {
		b.Run(words[0], func(b *testing.B) {
			for b.Loop() {
				if status := Run(b.Context(), words, nil, io.Discard, os.Stderr); status != 0 {
					b.Fatalf("status %d", status)
				}
			}
		})
	}
}
