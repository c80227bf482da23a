package behaviour_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"runtime"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
)

func saved(t *testing.T, bandit *ballast.Bandit) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := bandit.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSiftLeavesNoValueOfADroppedOutcome(t *testing.T) {
	for _, events := range []int{5, 20, 400} {
		bandit := newBandit(t, ballast.Options{Seed: 1})
		random := seeded(bandit)
		var incomes [][]byte
		for i := range events {
			income := 5e4 + 1e4*random.NormFloat64()
			incomes = append(incomes, binary.LittleEndian.AppendUint64(nil, math.Float64bits(income)))
			learnAll(t, bandit, ballast.Outcome{Context: ballast.Features{"income": income}, Action: threeActions[i%2], Reward: math.Exp(random.NormFloat64()), Tag: int64(i)})
		}
		stored := func() (count int) {
			file := saved(t, bandit)
			for _, income := range incomes[:events-2] {
				count += either(bytes.Contains(file, income), 1, 0)
			}
			return count
		}
		before, estimate := stored(), estimates(t, bandit, ballast.Features{"income": 5e4}, "a")[0]
		keep := func(tag int64) (int64, bool) { return tag, tag >= int64(events-2) }
		// The feature's median and typical size stay, and each may be one of the values.
		if changed := bandit.Sift(keep); before != events-2 || changed < before || stored() > 2 || bandit.Sift(keep) != 0 {
			t.Errorf("%d events: %d values were stored, %d copies went, and %d values are left", events, before, changed, stored())
		}
		if got := estimates(t, bandit, ballast.Features{"income": 5e4}, "a")[0]; events > 8 && math.Abs(got/estimate-1) > 1e-3 {
			t.Errorf("%d events: the estimate went from %v to %v", events, estimate, got)
		}
		play(t, bandit, slopes, 100)
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAModelKeepsToItsBudget(t *testing.T) {
	const budget = 4 << 20
	empty, bandit := liveHeap(), newBandit(t, ballast.Options{Seed: 1})
	random, names := seeded(bandit), numbered("x", 30)
	for i := range 6000 {
		if i == 3000 {
			if held := bandit.Bytes(); held < 2*budget || bandit.SetMaxBytes(budget) != nil {
				t.Fatalf("it holds %d bytes", held)
			}
		}
		context := ballast.Features{"visitor": strconv.Itoa(i)}
		for _, name := range names {
			context[name] = random.NormFloat64()
		}
		learn(t, bandit, context, strconv.Itoa(random.IntN(500)), random.NormFloat64())
	}
	if held, heap, file := bandit.Bytes(), liveHeap()-empty, len(saved(t, bandit)); held > budget || heap > budget*3/2 || file > budget {
		t.Errorf("it counts %d bytes, the heap has %d and its file %d", held, heap, file)
	}
	if loaded, err := ballast.Load(bytes.NewReader(saved(t, bandit))); err != nil || loaded.Options().MaxBytes != budget || bandit.SetMaxBytes(1) == nil {
		t.Error("the budget was not kept", err)
	}
}

// Each ordinary number in the file is made infinite in turn.
func TestInfiniteNumbersInAFileAreDamage(t *testing.T) {
	bandit := newBandit(t, ballast.Options{Seed: 1})
	play(t, bandit, slopes, 40)
	file, refused := saved(t, bandit), 0
	end := len(file) - crc32.Size
	for at := 0; at+8 <= end; at += 7 {
		if size := math.Abs(math.Float64frombits(binary.LittleEndian.Uint64(file[at:]))); size < 0.1 || size > 10 {
			continue
		}
		damaged := bytes.Clone(file[:end])
		binary.LittleEndian.PutUint64(damaged[at:], math.Float64bits(math.Inf(1)))
		loaded, err := ballast.Load(bytes.NewReader(binary.LittleEndian.AppendUint32(damaged, crc32.Checksum(damaged, crc32.MakeTable(crc32.Castagnoli)))))
		if err == nil { // it was a hash that looked like a number
			play(t, loaded, slopes, 20)
		}
		refused += either(errors.Is(err, ballast.ErrDamagedModel), 1, 0)
	}
	if refused < 50 {
		t.Errorf("only %d files were refused", refused)
	}
}
