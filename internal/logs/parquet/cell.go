package parquet

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// parquetColumn is a leaf of a Parquet schema.
type parquetColumn struct {
	logical    format.LogicalTypeValue
	positional bool // it is a list's element, and not a field of one
	unreadable bool // it is in a map, or in a list of lists
}

// value returns a float64, bool or string, or nil for a missing value.
func (c parquetColumn) value(v parquet.Value) any {
	decimal, isDecimal := c.logical.(*format.DecimalType)
	var number float64
	switch kind := v.Kind(); {
	case v.IsNull():
		return nil
	case kind == parquet.Boolean:
		return v.Boolean()
	case kind == parquet.Float:
		number = float64(v.Float())
	case kind == parquet.Double:
		number = v.Double()
	case kind == parquet.Int32, kind == parquet.Int64:
		number, _ = parse.Float(c.integer(v))
	case isDecimal: // two's complement, big end first
		unscaled := new(big.Int).SetBytes(v.ByteArray())
		if bits := 8 * len(v.ByteArray()); bits > 0 && unscaled.Bit(bits-1) == 1 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
		}
		number, _ = unscaled.Float64()
	case kind == parquet.ByteArray && utf8.Valid(v.ByteArray()):
		return string(v.ByteArray())
	default:
		return hex.EncodeToString(v.Bytes())
	}
	if math.IsNaN(number) {
		return nil
	}
	if isDecimal {
		number /= math.Pow10(int(decimal.Scale))
	}
	return number
}

// integer returns all the digits of a whole number, which a float64 may not hold.
func (c parquetColumn) integer(v parquet.Value) string {
	integer, _ := c.logical.(*format.IntType)
	unsigned, short := integer != nil && !integer.IsSigned, v.Kind() == parquet.Int32
	switch {
	case unsigned && short:
		return strconv.FormatUint(uint64(v.Uint32()), 10)
	case unsigned:
		return strconv.FormatUint(v.Uint64(), 10)
	case short:
		return strconv.Itoa(int(v.Int32()))
	}
	return strconv.FormatInt(v.Int64(), 10)
}

// Text implements [grid.Grid].
func (g *Grid) Text(column int) string {
	c := g.columns[column]
	_, isDecimal := c.logical.(*format.DecimalType)
	parts := make([]string, 0, 1)
	for _, cell := range g.cells[column] {
		switch value := c.value(cell).(type) {
		case nil:
		case float64:
			if cell.Kind() == parquet.Int64 && !isDecimal {
				parts = append(parts, c.integer(cell))
			} else {
				parts = append(parts, parse.FormatCode(value))
			}
		default:
			parts = append(parts, fmt.Sprint(value))
		}
	}
	return strings.Join(parts, ",")
}

// Number implements [grid.Grid].
func (g *Grid) Number(column int) (float64, bool, error) {
	if len(g.cells[column]) != 1 {
		return 0, false, errors.New("it is a list, and not a number")
	}
	switch value := g.columns[column].value(g.cells[column][0]).(type) {
	case float64:
		return value, true, nil
	case bool:
		if value {
			return 1, true, nil
		}
		return 0, true, nil
	case string:
		if number, ok := parse.Float(value); ok {
			return number, true, nil
		}
		return 0, false, fmt.Errorf("%s %w", parse.Quote(value), parse.ErrNotNumber)
	}
	return 0, false, nil
}

// AddFeature implements [grid.Grid].
func (g *Grid) AddFeature(b *feature.Builder, name string, column int) error {
	c := g.columns[column]
	if _, isHalf := c.logical.(*format.Float16Type); c.unreadable || isHalf {
		return errors.New("maps, lists of lists and 16-bit floats are not read: convert the column, or list it in --ignore")
	}
	if c.positional {
		list := make([]any, len(g.cells[column]))
		for i, cell := range g.cells[column] {
			list[i] = c.value(cell)
		}
		return b.Add(name, list)
	}
	for _, cell := range g.cells[column] {
		if err := b.Add(name, c.value(cell)); err != nil {
			return err
		}
	}
	return nil
}

// Kind implements [grid.Grid].
func (g *Grid) Kind(int) grid.Kind { return grid.Unknown }
