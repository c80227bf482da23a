package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func TestEachTypeAsFeatureAndAsName(t *testing.T) {
	logical := func(physical format.Type, t format.LogicalTypeValue) format.SchemaElement {
		return format.SchemaElement{Type: thrift.New(physical), LogicalType: format.LogicalType{Value: t}}
	}
	converted := func(t deprecated.ConvertedType) format.SchemaElement {
		return format.SchemaElement{ConvertedType: thrift.New(t), Scale: thrift.New[int32](1)}
	}
	stored := func(text string) parquet.Value { return parquet.ByteArrayValue([]byte(text)) }
	half := logical(format.FixedLenByteArray, new(format.Float16Type))
	nanos := format.TimeUnit{Value: new(format.NanoSeconds)}
	const noon = "1.7041104e+09 2024-01-01 12:00:00"
	for _, c := range []struct {
		column format.SchemaElement
		value  parquet.Value
		want   string
	}{
		{logical(format.Float, nil), parquet.FloatValue(0.1), "0.1 0.1"},
		{logical(format.Double, nil), parquet.DoubleValue(math.NaN()), "<nil> "},
		{half, stored("\x00\x40"), "2 2"},
		{half, stored("\x66\xae"), "-0.1 -0.1"},
		{half, stored("\xff\x7b"), "65504 65504"},
		{half, stored("\x01\x00"), "6e-08 0.00000006"},
		{half, stored("\x01\x7c"), "<nil> "},
		{logical(format.Int32, &format.IntType{BitWidth: 32}), parquet.Int32Value(-1), "4.294967295e+09 4294967295"},
		{converted(deprecated.Uint64), parquet.Int64Value(-1), "1.8446744073709552e+19 18446744073709551615"},
		{logical(format.ByteArray, &format.DecimalType{Scale: 2}), stored("\xff\x6a"), "-1.5 -1.5"},
		{logical(format.ByteArray, new(format.DecimalType)), stored("\x01\x00\x00\x00\x00\x00\x00\x00\x04"), "1.8446744073709552e+19 18446744073709551620"},
		{converted(deprecated.Decimal), parquet.Int32Value(100), "10 10"},
		{converted(deprecated.Date), parquet.Int32Value(19723), "1.7040672e+09 2024-01-01"},
		{converted(deprecated.TimeMillis), parquet.Int32Value(61500), "61.5 00:01:01.5"},
		{converted(deprecated.TimestampMillis), parquet.Int64Value(1704110400e3), noon},
		{converted(deprecated.TimestampMicros), parquet.Int64Value(1704110400e6), noon},
		{logical(format.Int64, &format.TimestampType{Unit: nanos}), parquet.Int64Value(1704110400e9), noon},
		{logical(format.Int96, nil), parquet.Int96Value(deprecated.Int96{43_200_000_000_000 % (1 << 32), 43_200_000_000_000 >> 32, 2460311}), noon},
		{converted(deprecated.Interval), stored("\x00\x00\x00\x00\x01\x00\x00\x00\xf4\x01\x00\x00"), "86400.5 86400.5"},
		{logical(format.FixedLenByteArray, new(format.UUIDType)), stored("0123456789abcdef"), "30313233-3435-3637-3839-616263646566 30313233-3435-3637-3839-616263646566"},
		{logical(format.ByteArray, new(format.EnumType)), stored("a"), "a a"},
		{logical(format.ByteArray, nil), stored("a"), "a a"},
		{logical(format.ByteArray, new(format.JsonType)), stored(`{"a":[1]}`), `map[a:[1]] {"a":[1]}`},
		{converted(deprecated.Json), stored(`"a"`), "a a"},

		{converted(deprecated.Interval), stored("\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"), "refused: INTERVAL of months"},
		{converted(deprecated.Json), stored(`{`), "refused: JSON is not valid"},
		{converted(deprecated.Bson), stored("a"), "refused: BSON"},
		{logical(format.ByteArray, new(format.GeometryType)), stored("a"), "refused: GEOMETRY"},
		{logical(format.ByteArray, new(format.GeographyType)), stored("a"), "refused: GEOGRAPHY"},
		{logical(format.FixedLenByteArray, nil), stored("\x00\x40"), "refused: BINARY"},
		{logical(format.ByteArray, new(format.StringType)), stored("\xff"), "refused: not UTF-8"},
	} {
		decode, _ := decoderOf(&c.column)
		cell := decode(c.value)
		if cause, refused := strings.CutPrefix(c.want, "refused: "); refused {
			if err, _ := cell.(error); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want %s", cell, c.want)
			}
		} else if got := fmt.Sprintf("%v %s", plain(cell), textOf(cell)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestChunksThatWouldBeMisreadAreRefused(t *testing.T) {
	deltas := func(low, high int32) format.ColumnMetaData {
		bound := func(v int32) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(v)) }
		return format.ColumnMetaData{Type: format.Int32, Encoding: []format.Encoding{format.DeltaBinaryPacked}, Statistics: format.Statistics{MinValue: bound(low), MaxValue: bound(high)}}
	}
	for _, c := range []struct {
		chunk        format.ColumnMetaData
		writer, want string
	}{
		{deltas(-2e9, 2e9), "DuckDB version v1.5.1", "BIGINT"},
		{deltas(-1e9, 1e9), "DuckDB version v1.5.1", "<nil>"},
		{deltas(-2e9, 2e9), "parquet-cpp-arrow", "<nil>"},
		{format.ColumnMetaData{Codec: format.Lz4}, "parquet-mr", "compression is LZ4"},
	} {
		if got := fmt.Sprint(checkChunk(&c.chunk, c.writer)); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
