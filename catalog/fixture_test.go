package catalog_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
)

var update = flag.Bool("update", false, "write the fixtures of the present format")

func loadFixture(t *testing.T, name string) catalog.Model {
	t.Helper()
	return must(catalog.Load(bytes.NewReader(must(os.ReadFile("testdata/" + name + ".model"))(t))))(t)
}

func checkEstimates(t *testing.T, policy ballast.Policy, r round, want []float64) {
	t.Helper()
	got := must(policy.Estimate(r.context, r.actions))(t)
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
		t.Errorf("the estimates are %v, want %v", got, want)
	}
}

// The estimates are those of the release that wrote the models.
func TestVersion1GivesTheEstimatesThatItGave(t *testing.T) {
	var estimates map[string][]float64
	if err := json.Unmarshal(must(os.ReadFile("testdata/v1-estimates.json"))(t), &estimates); err != nil {
		t.Fatal(err)
	}
	for name, want := range estimates {
		t.Run(name, func(t *testing.T) {
			s := subject{world: describedWorld}
			if strings.HasSuffix(name, "-finite") {
				s.world = predictedWorld
			} else if strings.HasSuffix(name, "-named") {
				s.world = namedWorld
			}
			if name == "v1-catoni-oful-named" && runtime.GOARCH != "amd64" {
				t.Skip("its search magnifies rounding, which differs between processors")
			}
			loaded := loadFixture(t, name).Policy
			checkEstimates(t, loaded, s.round(100), want)
			upgraded := must(catalog.Load(bytes.NewReader(saved(t, loaded))))(t).Policy
			checkEstimates(t, upgraded, s.round(100), want)
			if got, want := s.play(t, upgraded, 0, 20), s.play(t, loaded, 0, 20); !slices.Equal(got, want) {
				t.Errorf("saved again, it went on to choose %v, want %v", got, want)
			}
		})
	}
}

// course is what a model estimates, what it goes on to choose, and what it then estimates.
type course struct {
	First   []float64
	Choices string
	Last    []float64
}

func (s subject) course(t *testing.T, policy ballast.Policy) course {
	r := s.round(1000)
	c := course{First: must(policy.Estimate(r.context, r.actions))(t)}
	for _, choice := range s.play(t, policy, 100, 250) {
		c.Choices += strconv.Itoa(choice)
	}
	c.Last = must(policy.Estimate(r.context, r.actions))(t)
	return c
}

// fixtures calls check for each saved model of a format, with the number of
// outcomes that it learned.
func fixtures(t *testing.T, prefix string, check func(t *testing.T, s subject, fixture string, rounds int)) {
	for _, s := range subjects() {
		if s.name == catalog.Default {
			continue
		}
		t.Run(s.label, func(t *testing.T) { check(t, s, prefix+s.label, 9) })
		if strings.HasSuffix(s.label, "-named") { // past the warm-up of the shared fit
			t.Run(s.label+"-centred", func(t *testing.T) { check(t, s, prefix+s.name+"-centred", 70) })
		}
	}
}

// The courses are those of the release that wrote the models.
func TestVersion2GoesOnAsItDid(t *testing.T) {
	var courses map[string]course
	if err := json.Unmarshal(must(os.ReadFile("testdata/v2-courses.json"))(t), &courses); err != nil {
		t.Fatal(err)
	}
	fixtures(t, "v2-", func(t *testing.T, s subject, fixture string, _ int) {
		want := courses[fixture]
		upgraded := must(catalog.Load(bytes.NewReader(saved(t, loadFixture(t, fixture).Policy))))(t).Policy
		checkEstimates(t, upgraded, s.round(1000), want.First)
		if runtime.GOARCH != "amd64" {
			return // a long course magnifies rounding, which differs between processors
		}
		if got := s.course(t, upgraded); got.Choices != want.Choices {
			t.Errorf("it went on to choose %v, want %v", got.Choices, want.Choices)
		}
		checkEstimates(t, upgraded, s.round(1000), want.Last)
	})
}

func TestEveryPolicyLoadsVersion3(t *testing.T) { fixtures(t, "v3-", checkPresentFormat) }

// checkPresentFormat loads a fixture that learned so many outcomes, which do not depend on its choices.
func checkPresentFormat(t *testing.T, s subject, fixture string, rounds int) {
	fresh := s.fresh(t)
	for number := range rounds {
		r, index := s.round(number), number%3
		if err := fresh.Learn(ballast.Outcome{Context: r.context, Action: r.actions[index], Reward: r.means[index]}); err != nil {
			t.Fatal(err)
		}
	}
	if *update {
		if err := ballast.SaveFile("testdata/"+fixture+".model", fresh); err != nil {
			t.Fatal(err)
		}
	}

	model, r := loadFixture(t, fixture), s.round(100)
	if model.Name != s.name {
		t.Errorf("loaded %s", model.Name)
	}
	checkEstimates(t, model.Policy, r, must(fresh.Estimate(r.context, r.actions))(t))
	if got, want := s.play(t, model.Policy, rounds, rounds+21), s.play(t, fresh, rounds, rounds+21); !slices.Equal(got, want) {
		t.Errorf("it went on to choose %v, want %v", got, want)
	}
}
