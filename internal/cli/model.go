package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/inside"
)

func loadModel(path string) (catalog.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return catalog.Model{}, err
	}
	defer file.Close()
	model, err := catalog.Load(file)
	if err != nil {
		return catalog.Model{}, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// loadModel also has the log read by the model's rules.
func (f *logFlags) loadModel(path string) (catalog.Model, error) {
	model, err := loadModel(path)
	f.options.Rules = feature.RulesOf(model.Policy)
	if bandit, ok := model.Policy.(*ballast.Bandit); ok {
		f.options.Known = slices.Sorted(maps.Keys(inside.Of(bandit).CommonFeatures()))
	}
	return model, err
}
