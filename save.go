package ballast

import (
	"fmt"
	"io"
	"os"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const policyName = "default"

// ErrDamagedModel marks the errors of loading a file that is not a whole,
// sound model.
var ErrDamagedModel = modelfile.ErrDamaged

// Save writes the bandit in a versioned, checksummed format. It holds no copy of
// the model, so learning waits for w. Decisions go on.
func (b *Bandit) Save(w io.Writer) error {
	b.learning.Lock()
	defer b.learning.Unlock()
	return modelfile.Write(w, modelfile.Header{Policy: policyName, Minimize: b.minimize}, b.code)
}

// SaveFile saves policy at path atomically: after a failure or a crash the
// file holds either its old content or the whole new model. A model holds
// its users' data, so only the file's owner may read it.
func SaveFile(path string, policy Policy) error {
	return modelfile.WritePrivate(path, policy.Save)
}

// Load reads what [Bandit.Save] wrote. Package catalog loads any policy.
func Load(r io.Reader) (*Bandit, error) {
	file, err := modelfile.Read(r)
	if err != nil {
		return nil, err
	}
	if file.Policy != policyName {
		return nil, fmt.Errorf("the model holds policy %q, not %q: use catalog.Load", file.Policy, policyName)
	}
	b := emptyBandit(file.Minimize)
	if err := file.Decode(b.code); err != nil {
		return nil, err
	}
	return b, nil
}

// LoadFile loads the bandit saved at path.
func LoadFile(path string) (*Bandit, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	b, err := Load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

func (b *Bandit) code(c *modelfile.Codec) {
	b.codeModel(c)
	if c.Version() >= 3 {
		b.codeLimits(c)
	}
}

func (b *Bandit) codeModel(c *modelfile.Codec) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	c.Uint64(new(uint64)) // reserved: the seed is no part of a model
	b.stream.Code(c)
	c.Finite(b.model.Code)
	if c.Version() >= 2 {
		c.Finite(func(c *modelfile.Codec) { c.Section("slots", 1, b.positions.Code) })
		c.Section("names", 1, b.names.Code)
	}
	b.rules.Code(c)
	if c.Version() >= 3 {
		c.Finite(func(c *modelfile.Codec) { c.Section("effects", 1, b.effects.Code) })
	}
	c.Require(b.options().validate() == nil, "options")
}
