package store

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"strings"
)

// text reads a column of bytes as a string.
type text string

func (t *text) Scan(column any) error {
	raw, _ := column.([]byte) // NULL is empty
	*t = text(raw)
	return nil
}

// floats reads what packFloats wrote.
type floats []float64

func (f *floats) Scan(column any) error {
	raw, _ := column.([]byte)
	*f = nil
	if len(raw) > 0 {
		*f = make([]float64, len(raw)/8)
	}
	for i := range *f {
		(*f)[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
	}
	return nil
}

func packFloats(values []float64) []byte {
	raw := make([]byte, 0, 8*len(values))
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v))
	}
	return raw
}

// Metrics are further outcomes of a decision, by name.
type Metrics map[string]float64

// Scan reads the column, which is JSON or NULL.
func (m *Metrics) Scan(column any) error {
	if raw, _ := column.([]byte); len(raw) > 0 {
		return json.Unmarshal(raw, m)
	}
	return nil
}

func (m Metrics) pack() []byte {
	if len(m) == 0 {
		return nil
	}
	raw, _ := json.Marshal(m) // the service has checked that they are finite
	return raw
}

// nullable reads the value now, not when the queued statement runs.
func nullable(v *float64) any {
	if v == nil {
		return nil
	}
	return *v
}

// nullableText is NULL if empty.
func nullableText(s string) any {
	if s == "" {
		return nil
	}
	return []byte(s)
}

// marks returns a ? for each of a list of columns.
func marks(columns string) string { return strings.Repeat("?, ", strings.Count(columns, ",")) + "?" }
