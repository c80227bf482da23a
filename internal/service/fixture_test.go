package service_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// A released fixture never changes: a new schema gets a new one beside it.
var newFixture = flag.String("new-fixture", "", "first write this build's databases to testdata as this `version`, such as v2")

var fixtureVersions = []string{"v1", "v2", "v3"}

// Each fixture is a backup of a running service, made as docs/reference/operations.md
// says. It has a snapshot, entries of every kind after it, and pending decisions.
func TestOldDatabasesGoOn(t *testing.T) {
	t.Parallel()
	if *newFixture != "" {
		t.Run("writing", func(t *testing.T) { storetest.Each(t, writeFixture) })
	}
	for _, version := range fixtureVersions {
		t.Run(version, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, location string) {
				replica{T: t}.restore(fixturePath(version, location), location)
				r := startReplica(t, location)
				if version != "v1" {
					checkCustomers(r)
				}
				if version >= "v3" {
					checkForms(r)
				}
				checkFixture(r)
			})
		})
	}
}

const fixtureSettings = `{"default_reward":-1,"policy":"linucb","aggregate":"sum","reward_window":"1h"`

func (r replica) newLinUCB() ballast.Policy {
	policy, err := catalog.New("linucb", catalog.Config{})
	r.ok(err)
	return policy
}

func writeFixture(t *testing.T, location string) {
	r := startReplica(t, location)
	r.configure(fixtureSettings + `}`)
	r.decide("expired")
	writeCustomers(r)
	r.pass(time.Hour)
	r.awaitPending(0)
	r.reward("expired", `{"id":"r","value":9}`, late)
	r = r.restart() // for the snapshot

	uploaded := r.newLinUCB()
	r.teach(uploaded, 1, 8)
	r.ok(r.Upload(r.Context(), "shop", r.saved(uploaded)))
	r.configure(fixtureSettings + `,"baseline":"b","holdout":1}`)
	r.teach(r.newLinUCB(), 2, 8)
	r.decide("waiting")
	r.reward("waiting", `{"id":"first","value":2}`, accepted)

	amendCustomers(r)
	writeForms(r)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(r.backUp())
	r.ok(errors.Join(err, writer.Close(), os.WriteFile(fixturePath(*newFixture, location), packed.Bytes(), 0o644)))
}

// Since schema 2 there is a second bandit, whose log ends with a correction, a
// rollback that undoes it, and another.
func writeCustomers(r replica) {
	r.ok(r.tryConfigure("customers", `{"default_reward":0,"aggregate":"sum","late_rewards":"learn","sticky":"30d",
		"actions":["a","b"],"baseline":"b","holdout":1,"holdout_by":"unit"}`))
	_, err := r.Decide(r.Context(), "customers", service.Request{ID: "visit", Unit: "ann"})
	r.ok(err)
}

func (r replica) order(id string, value float64) string {
	receipt, err := r.RewardUnit(r.Context(), "customers", "ann", service.Reward{ID: id, Value: &value})
	r.ok(err)
	return receipt.Status
}

func amendCustomers(r replica) {
	r.order("wrong", 3000)
	_, err := r.Rollback(r.Context(), "customers", service.Point{Sequence: 2})
	r.ok(err)
	r.order("right", 30)
}

func checkCustomers(r replica) {
	d, err := r.Decide(r.Context(), "customers", service.Request{Unit: "ann"})
	r.same("the sticky decision", []any{d.ID, d.Action.ID, err}, []any{"visit", "b", nil})
	r.same("a retry, and a refund", []string{r.order("right", 30), r.order("refund", -10)}, []string{duplicate, accepted})
	line, err := r.Lookup(r.Context(), "customers", "visit")
	r.ok(err)
	undone := slices.DeleteFunc(line.Corrections, func(c event.Received) bool { return !c.Undone })
	r.same("its line", []any{*line.Reward, line.HeldOut, len(undone)}, []any{20.0, true, 1})
	status, err := r.Status(r.Context(), "customers")
	r.same("the model", []any{status.Learned, status.Lost, status.Rejected, status.ModelVersion, err}, []any{int64(1), int64(0), int64(0), int64(6), nil})
}

// Since schema 3 there is a third bandit, with metrics, an erased unit, and a
// slate and an amount that are pending.
func writeForms(r replica) {
	r.ok(r.tryConfigure("forms", `{"default_reward":"drop","sticky":"30d","reward_window":"30d","guardrails":["margin>=-1%"]}`))
	offer := []byte(`["a","b"]`)
	for _, request := range []service.Request{
		{ID: "list", Unit: "gone", Actions: offer, Context: []byte(`{"x":1}`)},
		{ID: "slate", Unit: "bob", Actions: offer, Slots: new(2)},
		{ID: "amount", Unit: "cat", Range: &ballast.Range{Low: 1, High: 9}},
	} {
		_, err := r.Decide(r.Context(), "forms", request)
		r.ok(err)
	}
	_, err := r.Rewards(r.Context(), "forms", []service.Addressed{
		{Unit: "gone", Reward: service.Reward{ID: "order", Value: new(5.0), Metrics: map[string]float64{"margin": 2}}},
		{Unit: "bob", Reward: service.Reward{ID: "order", Value: new(3.0), Slot: new(0), Metrics: map[string]float64{"margin": 1}}},
	})
	r.ok(err)
	_, err = r.Erase(r.Context(), "forms", "gone")
	r.ok(err)
}

func checkForms(r replica) {
	price, err := r.Decide(r.Context(), "forms", service.Request{Unit: "cat", Range: &ballast.Range{Low: 1, High: 9}})
	r.same("the sticky amount", []any{price.ID, err}, []any{"amount", nil})
	_, err = r.RewardUnit(r.Context(), "forms", "bob", service.Reward{Value: new(4.0), Slot: new(1), Metrics: map[string]float64{"margin": 1}})
	r.ok(err)
	for id, want := range map[string][]any{"list": {5.0, 2.0, true}, "slate": {7.0, 2.0, false}} {
		line, err := r.Lookup(r.Context(), "forms", id)
		r.ok(err)
		r.same(id, []any{*line.Reward, line.Metrics["margin"], line.Erased}, want)
	}
	status, err := r.Status(r.Context(), "forms")
	r.same("the model", []any{status.Learned, status.Lost, status.Pending, status.Guardrails, err}, []any{int64(2), int64(0), int64(1), []string{"margin>=-1%"}, nil})
}

func checkFixture(r replica) {
	r.pass(time.Hour)
	r.counts(map[string]float64{"decisions": 18, "rewards": 17, "learned": 17, "pending": 1, "late": 1, "defaulted": 1, "holdout": 1})
	r.same("a retry", r.decide("waiting").Probabilities, []float64{0, 1})
	r.reward("waiting", `{"id":"first","value":2}`, duplicate)
	r.reward("waiting", `{"id":"second","value":3}`, accepted)
	r.pass(time.Hour)
	r.awaitPending(0)
	r.counts(map[string]float64{"decisions": 18, "learned": 18})
	lines := r.export(service.Range{})
	r.same("the log", []any{len(lines), *lines[0].Reward, lines[0].LateRewards[0].Value, *lines[17].Reward}, []any{18, -1.0, 9.0, 5.0})

	library := r.newLinUCB()
	for _, line := range lines[1:] { // the upload replaced the first
		r.ok(library.Learn(ballast.Outcome{Context: line.Context, Action: line.Actions[line.Chosen], Reward: *line.Reward}))
	}
	context, actions := ballast.Features{"x": 0.5}, ballast.Actions("a", "b")
	want, err := library.Estimate(context, actions)
	r.ok(err)
	r.ok(r.Inspect(r.Context(), "shop", func(policy ballast.Policy, _ int64) error {
		got, err := policy.Estimate(context, actions)
		if err == nil && math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1]) > 1e-9 {
			r.Errorf("the model estimates %v, want %v", got, want)
		}
		return err
	}))
}

func TestWhatSchema1StoredHasTheNewFeatures(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		replica{T: t}.restore(fixturePath("v1", location), location)
		r := startReplica(t, location)
		lines := r.export(service.Range{})
		r.configure(`{"default_reward":-1}`)
		kept := r.status()
		r.same("its settings", []any{kept.LateRewards, kept.HoldoutBy, kept.Holdout}, []any{"log", "decision", 1.0})
		r.same("by time", r.export(service.Range{From: epoch.Add(time.Hour)}), lines[1:])
		r.same("before any", r.export(service.Range{To: epoch}), []service.Logged(nil))
		r.rollBack(lines[12].Sequence)
		r.counts(map[string]float64{"learned": 13, "undone": 4, "pending": 1})
		r.same("lookups", []bool{r.lookup(lines[12].ID).Undone, r.lookup(lines[13].ID).Undone}, []bool{false, true})
	})
}

func isPostgres(location string) bool { return strings.HasPrefix(location, "postgres:") }

func fixturePath(version, location string) string {
	if isPostgres(location) {
		return filepath.Join("testdata", version+"-postgres.sql.gz")
	}
	return filepath.Join("testdata", version+"-sqlite.db.gz")
}

var notSQL = regexp.MustCompile(`(?m)^(\\|--).*\n`) // psql's own commands, and comments

func (r replica) backUp() []byte {
	if isPostgres(r.location) {
		dump, err := exec.Command(storetest.Program("pg_dump"), "--inserts", "--no-owner", r.location).Output()
		r.ok(err)
		return notSQL.ReplaceAll(dump, nil)
	}
	db, err := sql.Open("sqlite", r.location)
	r.ok(err)
	defer db.Close()
	path := storetest.SQLite(r.T)
	_, err = db.Exec(`VACUUM INTO ?`, path)
	r.ok(err)
	backup, err := os.ReadFile(path)
	r.ok(err)
	return backup
}

func (r replica) restore(path, location string) {
	packed, err := os.ReadFile(path)
	r.ok(err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	r.ok(err)
	backup, err := io.ReadAll(reader)
	r.ok(err)
	if isPostgres(location) {
		r.ok(storetest.Exec(location, string(backup)))
	} else {
		r.ok(os.WriteFile(location, backup, 0o600))
	}
}
