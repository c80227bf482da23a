package service_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// customer has an id and features that nothing else has, not even a rounded median.
type customer int

func (c customer) unit() string    { return fmt.Sprintf("customer-%04d@example.com", int(c)) }
func (c customer) income() float64 { return float64(3123437+1700*c) / 100 }

// isIn reports whether data holds the customer's id or a feature, as text or as
// a model keeps it.
func (c customer) isIn(data []byte) bool {
	for _, trace := range [][]byte{
		[]byte(c.unit()), fmt.Append(nil, c.income()),
		binary.LittleEndian.AppendUint64(nil, math.Float64bits(c.income())),
	} {
		if bytes.Contains(data, trace) || bytes.Contains(data, hex.AppendEncode(nil, trace)) {
			return true
		}
	}
	return false
}

// visit makes a decision of some form for a customer, and an order.
func (r replica) visit(c customer, number int) {
	request := service.Request{
		ID: fmt.Sprint("visit-", int(c), "-", number), Unit: c.unit(), Context: fmt.Appendf(nil, `{"income":%v}`, c.income()),
		Actions: fmt.Appendf(nil, `["none",{"features":{"affinity":%v}}]`, c.income()),
	}
	if number%2 == 1 {
		request.Slots, request.Places = new(2), []slate.Place{{Features: map[string]any{"owner": c.unit()}}}
	}
	_, err := r.Decide(r.Context(), "shop", request)
	_, orderErr := r.RewardUnit(r.Context(), "shop", c.unit(), service.Reward{ID: fmt.Sprint("order-", number), Value: new(float64(c % 7))})
	r.same("errors", []error{err, orderErr}, []error{nil, nil})
}

// files returns all that the database holds: for SQLite, its files as they are.
func (r replica) files() (all []byte) {
	if isPostgres(r.location) {
		return r.backUp()
	}
	for _, suffix := range []string{"", "-wal"} {
		data, _ := os.ReadFile(r.location + suffix)
		all = append(all, data...)
	}
	return all
}

// count returns how many of the customers before end some data holds, from first on.
func count(first, end customer, data []byte) (found int) {
	for c := first; c < end; c++ {
		if c.isIn(data) {
			found++
		}
	}
	return found
}

func (r replica) ofUnit(unit string) (lines []service.Logged) {
	r.Helper()
	r.ok(r.EachOfUnit(r.Context(), "shop", unit, func(line service.Logged) error {
		lines = append(lines, line)
		return nil
	}))
	return lines
}

func TestAnErasedCustomerIsGoneAndTheTotalsStay(t *testing.T) {
	const customers, erased = 40, 4
	onEach(t, `{"default_reward":0,"baseline":"none","holdout":0.3}`, func(r replica) {
		other := r.another()
		var early int64
		for number := range 3 {
			together(customers, func(i int) { r.visit(customer(i), number) })
			if number < 2 { // the last stay pending
				r.closeWindows()
				early = r.status().Head
			}
		}
		r.reward("visit-3-1", `{"id":"refund","value":-2,"slot":0}`, accepted)
		r.ok(r.Upload(r.Context(), "shop", r.model()))
		r.same("in the model at first", count(0, erased, other.model()), erased)
		r.same("what is stored of one", len(r.ofUnit(customer(3).unit())), 3)
		total, seen := r.dashboardTotal(), r.status().Head

		for c := range customer(erased) {
			decisions, err := r.Erase(r.Context(), "shop", c.unit())
			r.same("an erasure", []any{decisions, err}, []any{3, nil})
		}
		r.same("in the model, the export and the files", []int{count(0, erased, other.model()), count(0, erased, []byte(r.exported())), count(0, erased, r.files())}, []int{0, 0, 0})
		r.same("what is left of one", len(r.ofUnit(customer(3).unit())), 0)
		r.same("lines for a copy to replace", len(r.changes(seen)), 2*erased)
		r.same("the total", math.Abs(r.dashboardTotal()-total) < 1e-6, true)

		r.closeWindows()
		r.reward("visit-3-0", `{"id":"refund","value":-3}`, accepted)
		r.same("an erased line", []any{r.lookup("visit-3-0").Erased, *r.lookup("visit-3-0").Reward, r.lookup("visit-3-2").Unit}, []any{true, 0.0, r.lookup("visit-3-0").Unit})
		r.counts(map[string]float64{"learned": 3 * customers, "rejected": 0, "lost": 0})
		other.modelIs("the first replica's", r.model())
		r.another().modelIs("a new replica's", r.model())
		r.same("the digests", other.digested(), r.digested())

		r.rollBack(early)
		model := other.model()
		r.same("after a rollback: the erased, and the rest", []int{count(0, erased, model), count(erased, customers, model)}, []int{0, customers - erased})
	})
}

func (r replica) digested() (text string) {
	r.model()
	r.ReadDigest("shop", func(d *digest.Digest) {
		encoded, _ := d.MarshalText()
		text = string(encoded)
	})
	return text
}

func TestRetentionAndDeletionLeaveNothingBehind(t *testing.T) {
	const old, all = 300, 330
	onEach(t, `{"default_reward":0,"retention":"1d"}`, func(r replica) {
		together(old, func(i int) { r.visit(customer(i), 0) })
		r.closeWindows()
		r.pass(20 * time.Hour)
		together(all-old, func(i int) { r.visit(customer(old+i), 0) })
		r.closeWindows()
		r.same("in the model at first", count(0, all, r.model()), all)
		r = r.restart() // for a snapshot
		r.pass(5 * time.Hour)
		r.await("the model to forget", func() bool { return count(0, old, r.model()) == 0 })
		r.await("the files to forget", func() bool { return count(0, old, r.files()) == 0 })
		r.same("those who are kept", count(old, all, r.model()), all-old)

		r.ok(r.Delete(r.Context(), "shop"))
		r.await("the purge", func() bool { return count(old, all, r.files()) == 0 })
	})
}

// Each statement of an erasure fails in its turn, and the caller gives up.
func TestAnErasureThatHasBegunIsFinished(t *testing.T) {
	t.Parallel()
	location := storetest.SQLite(t)
	r := startReplica(t, location)
	r.configure(plain)
	together(20, func(i int) { r.visit(customer(i), 0) })
	r.closeWindows()
	r = r.restart()
	r.Close()
	for c, failed := customer(0), true; failed; c++ {
		victim, kill := r.mortal(int64(4*c + 1))
		_, err := victim.Erase(r.Context(), "shop", c.unit())
		failed = err != nil
		kill()
		r = r.another()
		if len(r.ofUnit(c.unit())) == 0 {
			r.await("the model to forget", func() bool { return !c.isIn(r.model()) })
		}
		r.Close()
	}
}
