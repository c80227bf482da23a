package allocate

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const summaryName = "allocation summary"

// Save writes the summary, for a process of the same build to merge.
func (s *Summary) Save(w io.Writer) error {
	plan, err := s.plan.MarshalJSON()
	if err != nil {
		return err
	}
	s.trim()
	return modelfile.Write(w, modelfile.Header{Policy: summaryName}, func(c *modelfile.Codec) {
		c.String(new(string(plan)))
		s.code(c)
	})
}

// LoadSummary reads what [Summary.Save] wrote. No rows can be added to it.
func LoadSummary(r io.Reader) (s *Summary, err error) {
	file, err := modelfile.Read(r)
	if err != nil || file.Policy != summaryName {
		return nil, errors.New("it is not a whole summary of rows")
	}
	err = file.Decode(func(c *modelfile.Codec) {
		var text string
		var plan Plan
		c.String(&text)
		if c.Require(plan.UnmarshalJSON([]byte(text)) == nil, "plan") {
			s = plan.Summarize(0)
			clear(s.shards)
			s.code(c)
		}
	})
	return s, err
}

func (s *Summary) code(c *modelfile.Codec) {
	c.Int(&s.rows)
	for kind := range s.bound {
		c.Int(&s.bound[kind])
		c.Int(&s.movable[kind])
		c.Int(&s.least[kind])
	}
	seeds := slices.Sorted(maps.Keys(s.shards))
	modelfile.Slice(c, &seeds, func(seed *uint64) {
		fingerprint := s.shards[*seed]
		c.Uint64(seed)
		c.Uint64(&fingerprint)
		s.shards[*seed] = fingerprint
	})
	threshold := math.Float64bits(s.threshold) // which may be infinite
	c.Uint64(&threshold)
	s.threshold = math.Float64frombits(threshold)
	modelfile.Slice(c, &s.kept, func(row *keptRow) {
		c.Uint64(&row.id)
		c.Float(&row.priority)
		modelfile.Slice(c, &row.options, func(o *option) {
			modelfile.Index(c, &o.kind, len(s.bound))
			c.Float(&o.worth)
		})
		c.Require(len(row.options) > 1, "row")
	})
}
