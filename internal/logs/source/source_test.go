package source

import (
	"bytes"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

func BenchmarkValidator(b *testing.B) {
	text := bytes.Repeat([]byte("41,1234.5,Köln,true,free-shipping,0.5,129.90\n"), 80)
	copied := make([]byte, len(text))
	for name, t := range map[string]transform.Transformer{"own": validator{}, "x-text": encoding.UTF8Validator} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := t.Transform(copied, text, true); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
