package table

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPruneKeepsTheWorthiestThenTheNewest(t *testing.T) {
	var worths Table[float64]
	for key, worth := range []float64{5, 1, 1, 9, 1, 1, 0} {
		value, _ := worths.Ensure(uint64(key))
		*value = worth
	}
	itself := func(worth *float64) float64 { return *worth }
	worths.Prune(7, itself)
	if len(worths.Keys) != 7 {
		t.Fatalf("within its budget it kept only %v", worths.Keys)
	}
	worths.Prune(6, itself)
	if !slices.Equal(worths.Keys, []uint64{0, 3, 5}) || *worths.Find(3) != 9 || worths.Find(4) != nil {
		t.Errorf("kept %v with %v", worths.Keys, worths.Values)
	}
}

func TestTableAgreesWithAMap(t *testing.T) {
	const keys = 500
	random, want := rand.New(rand.NewPCG(1, 1)), map[uint64]int{}
	var counts Table[int]
	var search Search
	for round := range 10 {
		for range 300 {
			key := random.Uint64N(keys)
			count, added := counts.Ensure(key << 40)
			if added != (want[key] == 0) {
				t.Fatalf("key %d with count %d: added is %v", key, want[key], added)
			}
			*count++
			want[key]++
		}
		if round == 5 {
			counts.Reset()
			clear(want)
		}
		counts.Retain(func(count *int) bool { return *count != 3 })
		for key, room := uint64(0), search.Start(keys); key < keys; key++ {
			room[key] = key << 40
			if want[key] == 3 {
				delete(want, key)
			}
		}
		for key, p := range search.In(&counts.Directory) {
			if got, count := counts.At(p), want[uint64(key)]; (got == nil) != (count == 0) || got != nil && *got != count {
				t.Fatalf("round %d: key %d is at %d, want a count of %d", round, key, p, count)
			}
		}
	}
}

func TestReservedRoomMovesNoValue(t *testing.T) {
	var values Table[int]
	values.Reserve(100)
	first, _ := values.Ensure(0)
	for key := range uint64(100) {
		values.Ensure(key)
	}
	if first != values.Find(0) {
		t.Error("the first value moved")
	}
}
