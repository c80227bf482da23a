package predict

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/logs/tempfile"
)

// Backlog keeps appraised rows in a temporary file until the prices are found,
// so that the input is read and scored only once.
type Backlog struct {
	usual   []ballast.Action
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	rows    int
}

type waiting struct {
	Decision Decision // without its actions
	Listed   []byte   // those, as JSON
	Worth    []float64
}

// NewBacklog returns an empty one. usual is the offer of rows that list none.
func NewBacklog(usual []ballast.Action) (*Backlog, error) {
	file, err := tempfile.Create()
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriter(file)
	return &Backlog{usual: usual, file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}, nil
}

// Add keeps a row, with what [Decider.Appraise] returned for it.
func (b *Backlog) Add(d *Decision, worth []float64) (err error) {
	row := waiting{Decision: *d, Worth: worth}
	row.Decision.Actions = nil
	if d.Listed {
		if row.Listed, err = json.Marshal(d.Actions); err != nil {
			return err
		}
	}
	b.rows++
	return b.encoder.Encode(&row)
}

// Allocate finds the prices, and then writes each row with its action.
func (b *Backlog) Allocate(ctx context.Context, c allocate.Constraints, seed uint64, out Writer) error {
	plan, err := allocate.Settle(c, seed, func(s *allocate.Summary) error {
		return b.each(ctx, func(d *Decision, worth []float64) error {
			s.Add(d.IDs(), worth)
			return nil
		})
	})
	if err != nil {
		return err
	}
	chooser, err := plan.Apply(seed)
	if err != nil {
		return err
	}
	return b.each(ctx, func(d *Decision, worth []float64) error {
		d.Give(chooser.Choose(d.IDs(), worth))
		if err := out.Write(d); err != nil {
			return fmt.Errorf("line %d: %w", d.Line, err)
		}
		return nil
	})
}

func (b *Backlog) each(ctx context.Context, visit func(*Decision, []float64) error) error {
	if err := b.buffer.Flush(); err != nil {
		return err
	}
	if _, err := b.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(b.file)
	for range b.rows {
		var row waiting
		if err := decoder.Decode(&row); err != nil {
			return err
		}
		d := &row.Decision
		if !d.Listed {
			d.Actions = b.usual
		} else if err := json.Unmarshal(row.Listed, &d.Actions); err != nil {
			return err
		}
		if err := visit(d, row.Worth); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the file.
func (b *Backlog) Close() error { return tempfile.Remove(b.file) }
