package binning

import (
	"bytes"
	"encoding/gob"
)

// wire is a Scheme with its fields exported, to be sent to another process.
type wire struct {
	Columns []wireColumn
	Places  map[uint64][2]int
}

type wireColumn struct {
	Name, Tag    string
	Categories   []string
	Cuts, Levels []float64
	Gaps         bool
}

// GobEncode implements gob.GobEncoder.
func (s *Scheme) GobEncode() ([]byte, error) {
	w := wire{Places: map[uint64][2]int{}}
	for _, c := range s.Columns {
		w.Columns = append(w.Columns, wireColumn{c.Name, c.tag, c.categories, c.cuts, c.levels, c.gaps})
	}
	for key, p := range s.places {
		w.Places[key] = [2]int{p.column, int(p.bin)}
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(w)
	return data.Bytes(), err
}

// GobDecode implements gob.GobDecoder.
func (s *Scheme) GobDecode(data []byte) error {
	var w wire
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&w); err != nil {
		return err
	}
	*s = Scheme{places: map[uint64]place{}}
	for _, c := range w.Columns {
		s.Columns = append(s.Columns, Column{Name: c.Name, tag: c.Tag, categories: c.Categories, cuts: c.Cuts, levels: c.Levels, gaps: c.Gaps})
	}
	for key, p := range w.Places {
		s.places[key] = place{p[0], uint8(p[1])}
	}
	return nil
}
