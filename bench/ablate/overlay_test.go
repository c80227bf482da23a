package main

import "testing"

func TestRedefine(t *testing.T) {
	got := redefine([]byte("package p\n\nconst a, b = 1, 2 * 3 // b\n"), "b", "0")
	if want := "package p\n\nconst a, b = 1, 0 // b\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryPartNamesConstantsThatExist(t *testing.T) {
	for _, p := range parts {
		if _, err := p.overlay("../../internal/learner", t.TempDir()); err != nil {
			t.Errorf("%s: %v", p.name, err)
		}
	}
}
