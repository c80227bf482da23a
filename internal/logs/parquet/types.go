package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// decoder turns a stored value that is not null into one of those that [plain]
// takes, or into an error if its type is not read.
type decoder func(parquet.Value) any

func notRead(what string) error {
	return fmt.Errorf("it holds %s, which is not read: convert the column, or list it in --ignore", what)
}

func refuse(what string) decoder {
	err := notRead(what)
	return func(parquet.Value) any { return err }
}

// decoderOf goes by a column's logical type or, failing that, its physical one.
func decoderOf(e *format.SchemaElement) (decoder, grid.Kind) {
	if isConverted(e, deprecated.Interval) { // it has no logical type
		return decodeInterval, grid.Numbers
	}
	switch t := logicalType(e).(type) {
	case nil:
		return physicalDecoder(e.Type.V)
	case *format.StringType, *format.EnumType:
		return decodeText, grid.Text
	case *format.UUIDType:
		return decodeUUID, grid.Text
	case *format.JsonType:
		return decodeJSON, grid.Nested
	case *format.NullType:
		return func(parquet.Value) any { return nil }, grid.Unknown
	case *format.IntType:
		if !t.IsSigned {
			return decodeUnsigned, grid.Numbers
		}
		return physicalDecoder(e.Type.V)
	case *format.Float16Type:
		return decodeHalf, grid.Numbers
	case *format.DecimalType:
		return decimalDecoder(int(t.Scale)), grid.Numbers
	case *format.DateType:
		return func(v parquet.Value) any { return days(v.Int32()).moment() }, grid.Numbers
	case *format.TimeType:
		return momentDecoder(t.Unit, "15:04:05.999999999"), grid.Numbers
	case *format.TimestampType:
		return momentDecoder(t.Unit, timestampLayout), grid.Numbers
	default: // BSON, GEOMETRY and GEOGRAPHY
		name, _, _ := strings.Cut(t.String(), "(")
		return refuse(name), grid.Unknown
	}
}

// logicalType returns a column's logical type, which old writers give only as
// a converted one.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Bson:
		return new(format.BsonType)
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	}
	return nil
}

func physicalDecoder(t format.Type) (decoder, grid.Kind) {
	switch t {
	case format.Boolean:
		return func(v parquet.Value) any { return v.Boolean() }, grid.Numbers
	case format.Int32, format.Int64:
		return func(v parquet.Value) any { return whole(v) }, grid.Numbers
	case format.Int96:
		return decodeInt96, grid.Numbers
	case format.Float:
		return func(v parquet.Value) any { return orMissing(widen(v.Float())) }, grid.Numbers
	case format.Double:
		return func(v parquet.Value) any { return orMissing(v.Double()) }, grid.Numbers
	}
	return decodeBytes, grid.Text
}

func whole(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func decodeUnsigned(v parquet.Value) any {
	if v.Kind() == parquet.Int32 {
		return int64(v.Uint32())
	}
	return numeral(strconv.FormatUint(v.Uint64(), 10))
}

func orMissing(number float64) any {
	if math.IsNaN(number) {
		return nil
	}
	return number
}

// widen returns the shortest decimal that rounds to single: the 0.1 that its
// writer meant, and not 0.10000000149.
func widen(single float32) float64 {
	var digits [32]byte
	double, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], float64(single), 'e', -1, 32)), 64)
	return double
}

// decodeHalf reads IEEE 754's binary16, again as its shortest decimal. Whole
// numbers are kept as they are.
func decodeHalf(v parquet.Value) any {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 31 && fraction > 0:
		return nil
	case exponent == 31:
		return math.Inf(int(sign))
	case exponent > 0:
		fraction += 1024
	}
	step := math.Ldexp(1, max(exponent, 1)-25)
	exact, below := fraction*step, step
	if fraction == 1024 && exponent > 1 { // the numbers under a power of two are closer together
		below /= 2
	}
	for digits := 0; digits < 5 && exact != math.Trunc(exact); digits++ {
		if short, _ := parse.Float(strconv.FormatFloat(exact, 'e', digits, 64)); exact-below/2 < short && short < exact+step/2 {
			return sign * short
		}
	}
	return sign * exact
}

func decimalDecoder(scale int) decoder {
	if scale < 0 || scale > 1000 {
		return refuse(fmt.Sprintf("DECIMAL of scale %d", scale))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(v parquet.Value) any {
		unscaled := new(big.Int)
		if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
			unscaled.SetInt64(whole(v))
		} else if stored := v.ByteArray(); len(stored) > 0 { // two's complement, big end first
			unscaled.SetBytes(stored)
			if stored[0] >= 0x80 {
				unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
			}
		}
		text := new(big.Rat).SetFrac(unscaled, unit).FloatString(scale)
		if scale > 0 {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		return numeral(text)
	}
}

const timestampLayout = "2006-01-02 15:04:05.999999999"

func momentDecoder(unit format.TimeUnit, layout string) decoder {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return func(v parquet.Value) any { return moment{time.UnixMilli(whole(v)), layout} }
	case *format.MicroSeconds:
		return func(v parquet.Value) any { return moment{time.UnixMicro(whole(v)), layout} }
	case *format.NanoSeconds:
		return func(v parquet.Value) any { return moment{time.Unix(0, whole(v)), layout} }
	}
	return refuse("times of an unknown unit")
}

// decodeInt96 reads the timestamps of Impala, Hive and Spark: nanoseconds into
// a Julian day.
func decodeInt96(v parquet.Value) any {
	const unixEpochDay = 2440588
	words := v.Int96()
	return moment{time.Unix((int64(int32(words[2]))-unixEpochDay)*secondsInDay, int64(words[1])<<32|int64(words[0])), timestampLayout}
}

// decodeInterval reads months, days and milliseconds as seconds.
func decodeInterval(v parquet.Value) any {
	part := func(i int) float64 { return float64(binary.LittleEndian.Uint32(v.ByteArray()[4*i:])) }
	if part(0) != 0 {
		return notRead("an INTERVAL of months, of no fixed length")
	}
	return (part(1)*secondsInDay*1000 + part(2)) / 1000
}

func decodeUUID(v parquet.Value) any {
	b := v.ByteArray()
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

func decodeText(v parquet.Value) any {
	if !utf8.Valid(v.ByteArray()) {
		return notRead("text that is not UTF-8")
	}
	return string(v.ByteArray())
}

// decodeBytes reads bytes of no stated type, as which old writers store text.
func decodeBytes(v parquet.Value) any {
	if !utf8.Valid(v.ByteArray()) || bytes.ContainsFunc(v.ByteArray(), func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) }) {
		return notRead("BINARY data")
	}
	return string(v.ByteArray())
}

func decodeJSON(v parquet.Value) any {
	value, err := jsonscan.ParseValue(v.ByteArray())
	if err != nil {
		return fmt.Errorf("its JSON is not valid: %w", err)
	}
	return document{value, string(v.ByteArray())}
}
