package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catoni"
)

var (
	catoniOFULEntry           = catoniEntry(catoni.OFUL, "optimism over a function class, by Catoni's excess loss (Ye et al.)")
	catoniOFULCandidatesEntry = catoniEntry(catoni.OFULCandidates, "catoni-oful with a candidate set in place of the min-max")
	vacbEntry                 = catoniEntry(catoni.VACB, "elimination by levels of uncertainty, with no variance given (Ye et al.)")
	vacbCandidatesEntry       = catoniEntry(catoni.VACBCandidates, "vacb with candidate sets in place of the min-max")
)

// These parameters are not numbers of the algorithms themselves.
const (
	ballParam, leastSquaresParam     = "ball", "least-squares"
	bandwidthParam, frequenciesParam = "bandwidth", "frequencies"
)

// classes are the function classes, each with the parameters that it takes.
var classes = []struct {
	name   string
	params []string
	build  func(params map[string]float64) catoni.Class
}{
	{"linear", []string{ballParam}, func(p map[string]float64) catoni.Class { return catoni.Linear(p[ballParam]) }},
	{"finite", nil, func(map[string]float64) catoni.Class { return catoni.Predictions() }},
	{"kernel", []string{ballParam, bandwidthParam, frequenciesParam}, func(p map[string]float64) catoni.Class {
		return catoni.Kernel(catoni.KernelOptions{Bandwidth: p[bandwidthParam], Frequencies: int(p[frequenciesParam]), Ball: p[ballParam]})
	}},
	{"logistic", nil, func(map[string]float64) catoni.Class { return catoni.Logistic() }},
	{"log-linear", nil, func(map[string]float64) catoni.Class { return catoni.LogLinear() }},
}

// Classes lists the names that [Config.Class] takes. The first is the default.
func Classes() (names []string) {
	for _, class := range classes {
		names = append(names, class.name)
	}
	return names
}

func catoniEntry(algorithm catoni.Algorithm, summary string) entry {
	info := Info{
		Name: string(algorithm), Summary: summary, Settings: []string{"horizon", "constants", "class"},
		Params: []string{ballParam, leastSquaresParam, bandwidthParam, frequenciesParam},
	}
	for _, name := range algorithm.Params() {
		info.Params = append(info.Params, string(name))
	}
	return entry{
		Info:  info,
		build: func(c Config) (ballast.Policy, error) { return newCatoni(algorithm, c) },
		load:  loader(catoni.Load),
	}
}

func newCatoni(algorithm catoni.Algorithm, c Config) (ballast.Policy, error) {
	class := classes[max(0, slices.Index(Classes(), c.Class))]
	options := catoni.Options{
		Horizon: c.Horizon, Seed: c.Seed, Minimize: c.Minimize, Theory: c.Constants == "theory",
		Params: map[catoni.Param]float64{},
	}
	for name, value := range c.Params {
		switch name {
		case ballParam, bandwidthParam, frequenciesParam:
			switch {
			case !slices.Contains(class.params, name):
				return nil, fmt.Errorf("the %s class has no %s", class.name, name)
			case value <= 0: // to catoni, zero would mean the default
				return nil, fmt.Errorf("%s is %v: it must be positive", name, value)
			case name == frequenciesParam && (value != math.Trunc(value) || value > math.MaxInt32):
				return nil, fmt.Errorf("%s is %v: it must be a small whole number", name, value)
			}
		case leastSquaresParam:
			options.LeastSquares = value == 1
			if value != 0 && value != 1 {
				return nil, fmt.Errorf("%s is %v: it must be 0 or 1", name, value)
			}
		default:
			options.Params[catoni.Param(name)] = value
		}
	}
	return catoni.New(algorithm, class.build(c.Params), options)
}
