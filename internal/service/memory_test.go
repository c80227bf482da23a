package service_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/service"
)

// wideHistory has 60 features, and gives each of so many actions some outcomes.
func wideHistory(actions, each int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var lines strings.Builder
	for i := range actions * each {
		features := make([]string, 60)
		for f := range features {
			features[f] = fmt.Sprintf(`"f%d":%.2f`, f, random.NormFloat64())
		}
		fmt.Fprintf(&lines, `{"context":{%s},"actions":["a%d"],"chosen":0,"reward":%.2f}`+"\n", strings.Join(features, ","), i%actions, random.ExpFloat64())
	}
	return lines.String()
}

func (r replica) with(memory int64) replica {
	r.memory = memory
	return r.another()
}

func (r replica) awaitBound(name string, want int64) {
	r.Helper()
	r.await(fmt.Sprint("a bound of ", want), func() bool {
		status, err := r.Status(r.Context(), name)
		return err == nil && status.MaxBytes == want
	})
}

func TestEveryReplicaObeysTheBoundOfTheSmallest(t *testing.T) {
	const bound = 4 << 20
	onEach(t, `{"default_reward":0}`, func(large replica) {
		small := large.with(6 * bound)
		large.awaitBound("shop", bound)
		large.importLines(wideHistory(400, 4))
		want := large.model()
		small.modelIs("the large replica's", want)
		large.rollBack(1) // to before the bound
		large.importLines(wideHistory(400, 4))
		want = large.model()
		small = small.restart()
		small.modelIs("the large replica's, after a rollback and a restart", want)
		if held := small.ModelBytes("shop"); held > bound*5/4 || held < bound/4 || len(want) > bound*5/4 {
			t.Errorf("the model holds %d bytes, and its file %d", held, len(want))
		}

		small.ok(small.tryConfigure("new", `{"default_reward":0}`))
		created, err := large.Status(large.Context(), "new")
		large.same("a new bandit's bound", []any{created.MaxBytes, err}, []any{int64(bound), nil})
		small.Close()
		large.restart().awaitBound("shop", 0)
	})
}

func TestModelsThatCrowdTheMemoryGetLowerBounds(t *testing.T) {
	r := onSQLite(t, `{"default_reward":0}`)
	r.Close()
	r = r.with(48 << 20)
	r.awaitBound("shop", 8<<20)
	batch := []byte(wideHistory(400, 4))
	for _, name := range []string{"a", "b", "c"} {
		r.ok(r.tryConfigure(name, `{"default_reward":0}`))
		_, err := r.Import(r.Context(), name, batch)
		r.ok(err)
	}
	for _, name := range []string{"a", "b", "c"} {
		r.awaitBound(name, 4<<20)
	}
	r.same("the bound of a small model", r.status().MaxBytes, int64(8<<20))
}

func TestGrowthThatCannotFitIsRefusedAndDecisionsGoOn(t *testing.T) {
	r := onSQLite(t, `{"default_reward":0}`)
	r.Close()
	r = r.with(2 << 20)
	r.importLines(wideHistory(200, 4))
	model := r.model()
	_, err := r.Import(r.Context(), "shop", []byte(wideHistory(1, 1)))
	r.refused(err, service.NoMemory, "give it more memory")
	r.refused(r.tryConfigure("other", `{"default_reward":0}`), service.NoMemory, "2 MiB")
	r.refused(r.Upload(r.Context(), "shop", model), service.NoMemory, "a further")
	r.decide("d")
	r.ok(r.Delete(r.Context(), "shop"))
	r.await("room", func() bool { return r.tryConfigure("other", `{"default_reward":0}`) == nil })
}
