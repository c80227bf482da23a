package balance_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/balance"
)

// answer makes calls to backends a to d, which take 10 to 40 ms. Each says 404,
// at once, at its own rate.
func (b *bench) answer(calls int, random *rand.Rand, rates [4]float64) (got [4]int) {
	for range calls {
		call := b.pick(nil)
		i := call.Backend[0] - 'a'
		got[i]++
		if random.Float64() < rates[i] {
			b.now = b.now.Add(time.Duration(1+i) * time.Millisecond)
			call.Done(balance.Answer("404"))
		} else {
			b.now = b.now.Add(time.Duration(1+i) * 10 * time.Millisecond)
			call.Done(nil)
		}
	}
	return got
}

func TestAnAnswerIsJudgedByThePeers(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after [4]float64
		winner, sick  int // the sick are the first so many
	}{
		{"one from the start", [4]float64{1}, [4]float64{1}, 1, 1},
		{"one of a sudden", [4]float64{}, [4]float64{1}, 1, 1},
		{"three of a sudden", [4]float64{}, [4]float64{1, 1, 1}, 3, 3},
		{"one among true ones", [4]float64{0.3, 0.3, 0.3, 0.3}, [4]float64{1, 0.3, 0.3, 0.3}, 1, 1},
		{"one in five calls", [4]float64{}, [4]float64{0.2}, 1, 1},
		{"all, to some calls", [4]float64{0.3, 0.3, 0.3, 0.3}, [4]float64{0.3, 0.3, 0.3, 0.3}, 0, 0},
		{"all, always", [4]float64{1, 1, 1, 1}, [4]float64{1, 1, 1, 1}, 0, 0},
		{"all of a sudden", [4]float64{}, [4]float64{1, 1, 1, 1}, 0, 0},
		{"one heals", [4]float64{1}, [4]float64{}, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			b, random := newBench(t, "a", "b", "c", "d"), rand.New(rand.NewPCG(1, 2))
			b.answer(500, random, c.before)
			for end := b.now.Add(20 * time.Second); b.now.Before(end); { // time for each backend's probe
				b.answer(100, random, c.after)
			}
			if got := b.answer(1000, random, c.after); got[c.winner] < 900 {
				t.Errorf("the backends got %v calls", got)
			}
			for i, status := range b.Status() {
				if status.Healthy != (i >= c.sick) {
					t.Errorf("%+v", status)
				}
			}
		})
	}
}

func TestEndlessKindsOfAnswerAreCountedTogether(t *testing.T) {
	b, odd := newBench(t, "odd", "sound"), 0
	for i := range 1000 {
		call := b.pick(nil)
		if call.Backend == "odd" {
			odd++
			call.Done(balance.Answer(strconv.Itoa(i)))
			continue
		}
		b.now = b.now.Add(10 * time.Millisecond)
		call.Done(nil)
	}
	if odd > 50 {
		t.Errorf("the odd backend got %d of 1,000 calls", odd)
	}
}
