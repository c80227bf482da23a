package episodic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/mdp"
)

const (
	fileVersion   = 1
	largestReward = 1e12
)

// file is a tabular MDP in JSON. States and actions have names.
type file struct {
	Version int                              `json:"version"`
	Steps   int                              `json:"steps"`
	Noise   string                           `json:"noise"`
	Start   map[string]float64               `json:"start"`
	States  map[string]map[string]fileAction `json:"states"`
}

type fileAction struct {
	Reward    float64            `json:"reward"`
	Deviation float64            `json:"deviation"`
	Next      map[string]float64 `json:"next"`
}

// Parse reads a tabular MDP in the JSON format of docs/research/vara.md.
func Parse(text []byte) (*World, error) {
	var f file
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return nil, describeJSONError(text, err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the MDP's closing brace")
	}
	if err := checkNames(json.NewDecoder(bytes.NewReader(text)), text); err != nil {
		return nil, err
	}
	return f.world()
}

// checkNames reads one value that has no arrays. It refuses a name that an
// object repeats, of which decoding would keep only the last.
func checkNames(decoder *json.Decoder, text []byte) error {
	if token, err := decoder.Token(); token != json.Delim('{') {
		return err
	}
	for seen := map[json.Token]bool{}; decoder.More(); {
		name, err := decoder.Token()
		if err == nil && seen[name] {
			return fmt.Errorf("line %d: %q is given twice", lineAt(text, decoder.InputOffset()), name)
		}
		seen[name] = true
		if err := cmp.Or(err, checkNames(decoder, text)); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}

func describeJSONError(text []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", lineAt(text, syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf(`line %d: %q cannot be a JSON %s: write an MDP as {"steps": 5, "start": {"a": 1}, `+
			`"states": {"a": {"stay": {"reward": 1, "next": {"a": 1}}}}}`, lineAt(text, wrong.Offset), wrong.Field, wrong.Value)
	}
	return err
}

func (f *file) world() (*World, error) {
	pairs := 0
	for _, actions := range f.States {
		pairs += len(actions)
	}
	switch {
	case f.Version < 0 || f.Version > fileVersion:
		return nil, fmt.Errorf("the MDP has format version %d and this build reads up to %d", f.Version, fileVersion)
	case f.Steps < 1 || f.Steps > mdp.MaxSteps:
		return nil, fmt.Errorf(`"steps" is %d: it must be from 1 to %d`, f.Steps, mdp.MaxSteps)
	case pairs < 1 || pairs > mdp.MaxDimension:
		return nil, fmt.Errorf(`"states" has %d pairs of state and action: it must have from 1 to %d`, pairs, mdp.MaxDimension)
	}
	names := slices.Sorted(maps.Keys(f.States))
	start, err := overStates(f.Start, names)
	if err != nil {
		return nil, fmt.Errorf(`"start": %w`, err)
	}
	table := make([][]latent, len(names))
	for s, name := range names {
		actions := f.States[name]
		if len(actions) == 0 {
			return nil, fmt.Errorf("state %q has no action: give a final state one that stays there", name)
		}
		for _, id := range slices.Sorted(maps.Keys(actions)) {
			l, err := actions[id].latent(names)
			if err != nil {
				return nil, fmt.Errorf("state %q, action %q: %w", name, id, err)
			}
			table[s] = append(table[s], l)
		}
	}
	w := tabular(f.Steps, start, table)
	if low, high, _ := w.rewardRange(); low == high {
		return nil, fmt.Errorf(`every "reward" is %v, so there is nothing to learn`, low)
	}
	w.Noise, err = ParseNoise(cmp.Or(f.Noise, "gaussian"))
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (a fileAction) latent(names []string) (latent, error) {
	switch {
	case a.Reward < 0:
		return latent{}, fmt.Errorf(`"reward" is %v: a mean must not be negative, so add one constant to them all`, a.Reward)
	case a.Reward > largestReward:
		return latent{}, fmt.Errorf(`"reward" is %v: it must be at most %g`, a.Reward, largestReward)
	case a.Deviation < 0 || a.Deviation > largestReward:
		return latent{}, fmt.Errorf(`"deviation" is %v: it must be from 0 to %g`, a.Deviation, largestReward)
	}
	next, err := overStates(a.Next, names)
	if err != nil {
		return latent{}, fmt.Errorf(`"next": %w`, err)
	}
	return latent{a.Reward, a.Deviation, next}, nil
}

// overStates turns probabilities by name into a distribution over the sorted names.
func overStates(byName map[string]float64, names []string) ([]float64, error) {
	const slack = 0.002 // lets a third be written 0.333
	probabilities := make([]float64, len(names))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s, found := slices.BinarySearch(names, name)
		if !found {
			return nil, fmt.Errorf(`%q is not in "states"`, name)
		}
		probabilities[s] = byName[name]
		if probabilities[s] < 0 {
			return nil, fmt.Errorf("the probability of %q is %v", name, byName[name])
		}
	}
	total := floats.Sum(probabilities)
	if math.Abs(total-1) > slack {
		return nil, fmt.Errorf("the probabilities sum to %.6g, not 1", total)
	}
	floats.Scale(1/total, probabilities)
	return probabilities, nil
}
