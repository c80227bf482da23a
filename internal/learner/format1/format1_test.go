package format1_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// released is a file that the first release wrote, without its checksum.
func released(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile("../../../testdata/v1-default.model")
	if err != nil {
		t.Fatal(err)
	}
	return data[:len(data)-crc32.Size]
}

func load(data []byte) (*ballast.Bandit, error) {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return ballast.Load(bytes.NewReader(binary.LittleEndian.AppendUint32(slices.Clone(data), sum)))
}

func TestConvertedModelIsTheSameOnceSaved(t *testing.T) {
	converted, err := load(released(t))
	var saved bytes.Buffer
	if err != nil || converted.Save(&saved) != nil {
		t.Fatal(err)
	}
	again, err := ballast.Load(&saved)
	if err != nil {
		t.Fatal(err)
	}
	context, actions := ballast.Features{"x": -1, "city": "3"}, ballast.Actions("a", "b")
	want, _ := converted.Estimate(context, actions)
	if got, err := again.Estimate(context, actions); err != nil || !slices.Equal(got, want) || !slices.Equal(again.Summary(), converted.Summary()) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestStateThatIsCutShortIsDamage(t *testing.T) {
	data := released(t)
	for end := len(data) - 1; end > 0; end -= 101 {
		if _, err := load(data[:end]); !errors.Is(err, ballast.ErrDamagedModel) {
			t.Fatalf("cut at byte %d: %v", end, err)
		}
	}
}

// Format 1 does not say which features are categories, and a forest cannot
// split a number that was taken for one.
func TestConvertedModelLearnsACurveInANumberThatItKnew(t *testing.T) {
	bandit, err := load(released(t))
	if err != nil {
		t.Fatal(err)
	}
	random, actions := rand.New(rand.NewPCG(1, 1)), ballast.Actions("a", "b")
	for i := range 1500 {
		x := random.NormFloat64()
		if err := bandit.Learn(ballast.Outcome{Context: ballast.Features{"x": x}, Action: actions[i%2], Reward: 10 + math.Cos(3*x) + 0.3*random.NormFloat64()}); err != nil {
			t.Fatal(err)
		}
	}
	for _, x := range []float64{-1, 0, 1} {
		if got, err := bandit.Estimate(ballast.Features{"x": x}, actions); err != nil || math.Abs(got[0]-10-math.Cos(3*x)) > 0.4 {
			t.Errorf("at %v: got %.2f, %v; want %.2f", x, got, err, 10+math.Cos(3*x))
		}
	}
}
