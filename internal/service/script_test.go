package service_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

var scriptSeeds = flag.Int("script-seeds", 1, "how many seeds the script that mixes everything is run with")

const (
	scriptRounds  = 14 // of an hour each
	scriptDefault = 1.0
	// scriptMemory is for how many rounds a decision may get rewards, within its retention.
	scriptMemory   = 3
	scriptSettings = `{"default_reward":1,"retention":"6h","baseline":"a","holdout":0.2}`
)

// booked is a decision in the script's own ledger, which shares no code with the service.
type booked struct {
	id, unit string
	round    int
	made     time.Time
	slots    int // 0 unless it is a slate
	finished bool
	erased   bool
	orders   []order
}

type order struct {
	id         string
	value      float64
	slot       int
	correction bool
}

type script struct {
	replica
	random    *rand.Rand
	decisions []*booked
	standing  map[string]bool // the finished decisions and corrections that no rollback has undone
	marks     []mark
	copied    map[string]service.Logged // from the changes
	cursor    int64
	orders    int
	did       map[string]int
}

type mark struct {
	head     int64
	standing map[string]bool
}

// worth returns a finished decision's reward and its count of orders.
func (s *script) worth(d *booked) (reward, orders float64) {
	answered := map[int]bool{}
	for _, o := range d.orders {
		if !o.correction || s.standing[o.id] {
			reward, orders, answered[o.slot] = reward+o.value, orders+1, true
		}
	}
	return reward + scriptDefault*float64(max(d.slots, 1)-len(answered)), orders
}

// surely makes a call on a replica that may die, and if so again on a sound one.
func (s *script) surely(call func(replica) error) {
	s.Helper()
	if s.random.IntN(6) > 0 {
		s.ok(call(s.replica))
		return
	}
	victim, kill := s.mortal(1 + s.random.Int64N(40))
	err := call(victim)
	kill()
	if errors.Is(err, errFault) {
		s.did["kills"]++
		err = call(s.replica)
	}
	s.ok(err)
}

func (s *script) decideSome(round int) {
	for range 12 {
		s.pass(time.Second)
		d := &booked{id: fmt.Sprint("d", len(s.decisions)), unit: customer(s.random.IntN(15)).unit(), round: round, made: epoch.Add(time.Duration(s.elapsed.Load()))}
		form := []string{`"actions":["a","b"]`, aPage, aRange}[s.random.IntN(3)]
		if form == aPage {
			d.slots = 3
		}
		s.request(`"id":%q,"unit":%q,"context":{"x":%d},%s`, d.id, d.unit, s.random.IntN(5), form)
		s.decisions = append(s.decisions, d)
	}
}

func (s *script) rewardSome(round int) {
	recent := s.decisions[slices.IndexFunc(s.decisions, func(d *booked) bool { return d.round >= round-scriptMemory }):]
	var batch strings.Builder
	for range 25 {
		s.orders++
		d := recent[s.random.IntN(len(recent))]
		o := order{id: fmt.Sprint("o", s.orders), value: float64(s.random.IntN(100) - 30), correction: d.finished}
		address := fmt.Sprintf(`"decision":%q`, d.id)
		if !d.erased && s.random.IntN(2) == 0 {
			address = fmt.Sprintf(`"unit":%q,"time":%q`, d.unit, d.made.Format(time.RFC3339))
		}
		if d.slots > 0 {
			o.slot = s.random.IntN(d.slots)
			address += fmt.Sprint(`,"slot":`, o.slot)
		}
		fmt.Fprintf(&batch, `{%s,"id":%q,"value":%v,"metrics":{"orders":1}}`+"\n", address, o.id, o.value)
		if !d.finished || s.standing[d.id] { // that of an undone decision is only logged
			d.orders, s.standing[o.id] = append(d.orders, o), true
		}
	}
	for range 1 + s.random.IntN(2) {
		s.surely(func(r replica) error {
			receipts, err := r.tryRewards(batch.String())
			r.same("lines that were not stored", receipts.Unknown+receipts.Refused, 0)
			return err
		})
	}
}

func (s *script) eraseOne() {
	unit := customer(s.random.IntN(15)).unit()
	s.surely(func(r replica) error {
		_, err := r.Erase(r.Context(), "shop", unit)
		return err
	})
	for _, d := range s.decisions {
		d.erased = d.erased || d.unit == unit
	}
	s.did["erasures"]++
}

func (s *script) rollBackSome() {
	to := s.marks[max(0, len(s.marks)-1-s.random.IntN(3))]
	s.surely(func(r replica) error {
		_, err := r.Rollback(r.Context(), "shop", service.Point{Sequence: to.head})
		if refusal, ok := errors.AsType[*service.Refusal](err); ok && strings.Contains(refusal.Message, "retention") {
			return nil
		} else if err == nil {
			s.standing = maps.Clone(to.standing)
			s.did["rollbacks"]++
		}
		return err
	})
}

// follow takes in the changes, and stops once on the way.
func (s *script) follow() {
	for _, most := range []int{1 + s.random.IntN(30), math.MaxInt} {
		lines := s.changes(s.cursor)
		for _, line := range lines[:min(most, len(lines))] {
			s.cursor, line.Sequence, line.LogSequence = line.Sequence, line.LogSequence, 0
			s.copied[line.ID] = line
		}
	}
}

func (s *script) compare(round int) {
	s.follow()
	exported := map[string]service.Logged{}
	for _, line := range s.export(service.Range{}) {
		exported[line.ID] = line
		s.same("the copy of "+line.ID, s.copied[line.ID], line)
	}
	total := 0.0
	for _, d := range s.decisions {
		reward, orders := s.worth(d)
		if s.standing[d.id] {
			total += reward
		}
		line, kept := exported[d.id]
		switch {
		case kept:
			s.same("erasure of "+d.id, []bool{line.Erased, line.Unit != d.unit}, []bool{d.erased, d.erased})
		case d.round >= round-scriptMemory:
			s.Fatalf("the export lacks %s", d.id)
		default:
			line = s.copied[d.id]
			s.did["pruned lines"]++
		}
		s.same("the line of "+d.id, []any{*line.Reward, line.Metrics["orders"], line.Undone}, []any{reward, orders, !s.standing[d.id]})
	}
	if shown := s.dashboardTotal(); math.Abs(shown-total) > 1e-6 {
		s.Errorf("round %d: the dashboard has %v, and the ledger %v", round, shown, total)
	}
}

func (s *script) play(round int) {
	s.decideSome(round)
	s.rewardSome(round)
	if s.random.IntN(3) == 0 {
		s.eraseOne()
	}
	s.closeWindows()
	for _, d := range s.decisions {
		if !d.finished {
			d.finished, s.standing[d.id] = true, true
		}
	}
	s.marks = append(s.marks, mark{s.status().Head, maps.Clone(s.standing)})
	s.rewardSome(round)
	if s.random.IntN(3) == 0 {
		s.rollBackSome()
	}
	s.compare(round)
}

// Lists, slates and ranges meet batches, refunds, erasure, rollback, retention
// and replicas that die in the middle of a call.
func TestAScriptThatMixesEverythingKeepsEveryAccountEqual(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*scriptSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, location string) {
				s := &script{
					replica: startReplica(t, location), random: rand.New(rand.NewPCG(seed, 24)),
					standing: map[string]bool{}, copied: map[string]service.Logged{}, did: map[string]int{},
				}
				s.configure(scriptSettings)
				other := s.another()
				kinds := []string{"kills", "erasures", "rollbacks", "pruned lines"}
				lacking := func(kind string) bool { return s.did[kind] == 0 }
				for round := 0; (round < scriptRounds || slices.ContainsFunc(kinds, lacking)) && !t.Failed(); round++ {
					s.play(round)
				}
				s.await("the replicas to agree", func() bool { return slices.Equal(s.model(), other.model()) && s.digested() == other.digested() })
				t.Log(s.did)
			})
		})
	}
}
