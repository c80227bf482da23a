package service_test

import (
	"testing"

	"github.com/ballast-bandits/ballast/catalog"
)

func TestABanditHasTheClassAndConstantsThatItWasGiven(t *testing.T) {
	settings := `{"default_reward":0,"policy":"vacb","horizon":100,"class":"logistic","constants":"theory","params":{"variance":1}}`
	onEach(t, settings, func(r replica) {
		library, err := catalog.New("vacb", catalog.Config{
			Seed: 1, Horizon: 100, Class: "logistic", Constants: "theory", Params: map[string]float64{"variance": 1},
		})
		r.ok(err)
		r.restart().modelIs("the library's", r.saved(library))
	})
}
