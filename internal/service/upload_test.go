package service_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// Each number of a sound model in turn is made extreme, under a right checksum.
func TestAnUploadThatIsAcceptedCanDecideLearnAndRestart(t *testing.T) {
	t.Parallel()
	r := startReplica(t, storetest.SQLite(t))
	r.configure(`{"default_reward":0}`)
	library := r.newBandit(ballast.Options{Seed: 3})
	r.teach(library, 1, 40)
	sound, refused := r.saved(library), 0
	random := rand.New(rand.NewPCG(1, 1))
	for try := range *mutations {
		file := slices.Clone(sound)
		at := numberIn(file, random)
		binary.LittleEndian.PutUint64(file[at:], math.Float64bits([]float64{math.Inf(1), math.Inf(-1), math.MaxFloat64}[try%3]))
		end := len(file) - crc32.Size
		binary.LittleEndian.PutUint32(file[end:], crc32.Checksum(file[:end], crc32.MakeTable(crc32.Castagnoli)))
		if err := r.Upload(r.Context(), "shop", file); err != nil {
			r.refused(err, service.Invalid, "")
			refused++
			continue
		}
		r.teach(r.newLinUCB(), uint64(100+try), 20)
		model := r.model()
		if _, err := ballast.Load(bytes.NewReader(model)); err != nil {
			t.Errorf("byte %d: the model no longer loads: %v", at, err)
		}
		if d := r.decide(fmt.Sprint(try)); !(d.Probability > 0) {
			t.Errorf("byte %d: the probabilities are %v", at, d.Probabilities)
		}
	}
	r.same("some refused, and panics", []any{refused > 0, r.Troubles().Panics}, []any{true, int64(0)})
}

var mutations = flag.Int("mutations", 24, "how many damaged models to upload")

// numberIn returns the offset of what looks like a float of ordinary size.
func numberIn(file []byte, random *rand.Rand) int {
	for {
		at := random.IntN(len(file) - 12)
		if size := math.Abs(math.Float64frombits(binary.LittleEndian.Uint64(file[at:]))); size > 1e-3 && size < 1e3 {
			return at
		}
	}
}
