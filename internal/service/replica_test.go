package service_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/server/decode"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// replica is a service on a clock that the test moves. Its helpers act on the
// bandit named shop.
type replica struct {
	*testing.T
	*service.Service
	location string
	elapsed  *atomic.Int64
	db       *store.Store // if set, is used in place of a connection of its own
	memory   int64
}

// onEach runs test on each database, with a shop that has the settings.
func onEach(t *testing.T, settings string, test func(replica)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		r := startReplica(t, location)
		r.configure(settings)
		test(r)
	})
}

func startReplica(t *testing.T, location string) replica {
	return replica{T: t, location: location, elapsed: new(atomic.Int64)}.another()
}

// another starts a replica on the same database and clock.
func (r replica) another() replica {
	r.Helper()
	db := r.db
	if db == nil {
		db = storetest.Open(r.T, r.location)
	}
	var err error
	r.Service, err = service.Start(r.Context(), db, service.Options{
		Now: func() time.Time { return epoch.Add(time.Duration(r.elapsed.Load())) }, Poll: 10 * time.Millisecond, SnapshotEvery: 100, Seed: 1,
		Memory: r.memory,
	})
	r.ok(err)
	r.Cleanup(r.Close)
	return r
}

// mortal starts a replica that dies at a statement of a transaction, from which
// on none of its writes succeeds, or when it is killed.
func (r replica) mortal(statements int64) (victim replica, kill func()) {
	var left atomic.Int64
	left.Store(statements)
	r.db = storetest.WithFaults(storetest.Open(r.T, r.location), func() error {
		if left.Add(-1) <= 0 {
			return errFault
		}
		return nil
	})
	victim = r.another()
	return victim, func() {
		left.Store(0)
		victim.Close()
		_ = victim.db.Close()
	}
}

func (r replica) restart() replica {
	r.Close()
	return r.another()
}

func (r replica) pass(d time.Duration) { r.elapsed.Add(int64(d)) }

func (r replica) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r replica) same(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (r replica) refused(err error, code service.Code, words string) {
	r.Helper()
	if refusal, ok := errors.AsType[*service.Refusal](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, words) {
		r.Errorf("got %.300v, want %s with %q", err, code, words)
	}
}

func (r replica) tryConfigure(name, text string) error {
	settings, err := decode.Settings([]byte(text))
	if err == nil {
		_, err = r.Put(r.Context(), name, settings, true)
	}
	return err
}

func (r replica) configure(settings string) {
	r.Helper()
	r.ok(r.tryConfigure("shop", settings))
}

func (r replica) tryDecide(text string) (service.Decision, error) {
	var request service.Request
	if err := decode.JSON([]byte(text), &request); err != nil {
		return service.Decision{}, err
	}
	return r.Decide(r.Context(), "shop", request)
}

func (r replica) decide(id string) service.Decision {
	r.Helper()
	d, err := r.tryDecide(fmt.Sprintf(`{"id":%q,"context":{"x":1},"actions":["a","b"]}`, id))
	r.ok(err)
	return d
}

func (r replica) tryReward(id, text string) (string, error) {
	var reward service.Reward
	if err := decode.JSON([]byte(text), &reward); err != nil {
		return "", err
	}
	receipt, err := r.Reward(r.Context(), "shop", id, reward)
	return receipt.Status, err
}

func (r replica) reward(id, text, want string) {
	r.Helper()
	status, err := r.tryReward(id, text)
	r.ok(err)
	r.same(id+" with "+text, status, want)
}

func (r replica) importLines(lines string) service.Imported {
	r.Helper()
	text, err := decode.Text([]byte(lines))
	r.ok(err)
	result, err := r.Import(r.Context(), "shop", text)
	r.ok(err)
	return result
}

func (r replica) status() service.Status {
	r.Helper()
	status, err := r.Status(r.Context(), "shop")
	r.ok(err)
	return status
}

// counts checks some keys of the status.
func (r replica) counts(want map[string]float64) {
	r.Helper()
	encoded, err := json.Marshal(r.status())
	var got map[string]any
	r.ok(errors.Join(err, json.Unmarshal(encoded, &got)))
	for key, count := range want {
		r.same(key, got[key], count)
	}
}

func (r replica) await(what string, done func() bool) {
	r.Helper()
	for start := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitPending waits for windows to close until so many are left.
func (r replica) awaitPending(left int64) {
	r.Helper()
	r.await("windows to close", func() bool { s := r.status(); return s.Pending == left && s.Lag == 0 })
}

func (r replica) export(part service.Range) (lines []service.Logged) {
	r.Helper()
	export, err := r.Export(r.Context(), "shop", part)
	r.ok(err)
	r.ok(export.Each(r.Context(), func(line service.Logged) error {
		lines = append(lines, line)
		return nil
	}))
	return lines
}

// dashboardTotal is the sum of the rewards in the digest.
func (r replica) dashboardTotal() (total float64) {
	r.Helper()
	r.await("the fold", func() bool { return r.status().Lag == 0 })
	r.ReadDigest("shop", func(d *digest.Digest) {
		findings := d.Latest(0, epoch).Findings(false)
		total = findings.Mean.Mean * float64(findings.Decisions)
	})
	return total
}

// logIs checks the log, as each line's id, status, reward and late rewards.
func (r replica) logIs(want ...string) {
	r.Helper()
	var got []string
	for _, line := range r.export(service.Range{}) {
		text := line.ID + " " + string(line.Status)
		if line.Reward != nil {
			text += fmt.Sprint(" ", *line.Reward)
		}
		for _, late := range line.LateRewards {
			text += fmt.Sprint(" late ", late.Value)
		}
		got = append(got, text)
	}
	r.same("log", got, want)
}

func (r replica) saved(policy ballast.Policy) []byte {
	var file bytes.Buffer
	r.ok(policy.Save(&file))
	return file.Bytes()
}

func (r replica) model() (file []byte) {
	r.Helper()
	r.await("the fold", func() bool { return r.status().Lag == 0 })
	r.ok(r.Inspect(r.Context(), "shop", func(policy ballast.Policy, _ int64) error {
		file = r.saved(policy)
		return nil
	}))
	return file
}

// untagged takes out of a model the places in the log, which the library's lacks.
func (r replica) untagged(file []byte) []byte {
	bandit, err := ballast.Load(bytes.NewReader(file))
	if err != nil { // another policy's, which has none
		return file
	}
	bandit.Sift(func(int64) (int64, bool) { return 0, true })
	return r.saved(bandit)
}

func (r replica) modelIs(what string, want []byte) {
	r.Helper()
	if got := r.model(); !bytes.Equal(got, want) && !bytes.Equal(r.untagged(got), r.untagged(want)) {
		r.Errorf("the model differs from %s", what)
	}
}
