package modelfile

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

// part codes one number in a section of version 1, and two from version 2 on.
func part(version int, values *[3]int) func(*Codec) {
	return func(c *Codec) {
		c.Section("part", version, func(c *Codec) {
			c.Int(&values[0])
			if c.Version() >= 2 {
				c.Int(&values[1])
			}
		})
		c.Int(&values[2])
		c.Require(c.Version() == Version, "version after a section")
	}
}

func recode(t *testing.T, write, read func(*Codec)) error {
	t.Helper()
	file, err := Read(bytes.NewReader(Encode(Header{}, write)))
	if err != nil {
		t.Fatal(err)
	}
	return file.Decode(read)
}

func TestSectionIsReadAsTheVersionThatWasWritten(t *testing.T) {
	for written, want := range map[int][3]int{1: {7, 0, 9}, 2: {7, 8, 9}} {
		var got [3]int
		if err := recode(t, part(written, &[3]int{7, 8, 9}), part(2, &got)); err != nil || got != want {
			t.Errorf("version %d: got %v, %v", written, got, err)
		}
	}
}

func TestNewerSectionAsksForAnUpgrade(t *testing.T) {
	err := recode(t, part(2, new([3]int)), part(1, new([3]int)))
	if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "part has version 2") || !strings.Contains(err.Error(), "upgrade Ballast") {
		t.Error(err)
	}
}

func TestMalformedSectionIsDamage(t *testing.T) {
	for name, words := range map[string][]int{ // version, length, content, and the number after it
		"version 0":       {0, 8, 7, 9},
		"too short":       {1, 0, 7, 9},
		"too long":        {1, 16, 7, 8, 9},
		"past the end":    {1, 1 << 30, 7, 9},
		"negative length": {1, -8, 7, 9},
	} {
		write := func(c *Codec) {
			for i := range words {
				c.Int(&words[i])
			}
		}
		if err := recode(t, write, part(1, new([3]int))); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
