// Package policy holds the steps that are the same in every policy of the
// papers and every baseline: drawing a decision, saving and opening a model.
package policy

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// Decide draws an action from p's probabilities.
func Decide(p ballast.Policy, stream *draw.Source, context ballast.Context, actions []ballast.Action) (ballast.Decision, error) {
	probabilities, err := p.Probabilities(context, actions)
	if err != nil {
		return ballast.Decision{}, err
	}
	return ballast.Draw(context, actions, probabilities, stream.Float64())
}

// Save writes a model file. It holds mu while code runs, and not while it waits
// for w.
func Save[Name ~string](w io.Writer, mu *sync.RWMutex, name Name, minimize bool, code func(*modelfile.Codec)) error {
	mu.RLock()
	file := modelfile.Encode(modelfile.Header{Policy: string(name), Minimize: minimize}, code)
	mu.RUnlock()
	_, err := w.Write(file)
	return err
}

// Open reads the model file of one of the known policies.
func Open[Name ~string](r io.Reader, known []Name) (*modelfile.File, error) {
	file, err := modelfile.Read(r)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(known, Name(file.Policy)) {
		return nil, fmt.Errorf("the model is of policy %q, not one of %v", file.Policy, known)
	}
	return file, nil
}
