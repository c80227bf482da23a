package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

var errDamaged = errors.New("damaged Parquet")

// guard turns the library's panic on a damaged file into an error.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errDamaged, cause)
	}
}

func openFile(stored *os.File) (file *parquet.File, err error) {
	defer guard(&err)
	info, err := stored.Stat()
	if err != nil {
		return nil, err
	}
	file, err = parquet.OpenFile(stored, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	switch {
	case err != nil && strings.HasSuffix(err.Error(), "LIST<STRUCT>: missing required field: 2:FIELD<BINARY>"):
		return nil, errors.New("its metadata has a key without a value, which Parquet allows but this reader cannot pass over: write the file again without that key")
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	case isJoined(file):
		return nil, errors.New("it is several Parquet files joined end to end, which that format does not allow: name the files themselves, or their folder")
	}
	return file, nil
}

// isJoined reports whether another file stands before the one that the footer
// describes. Then the footer is further on than its own data would put it, by
// the other's length, and two magic numbers meet there. Bloom filters, whose
// lengths need not be given, may make the gap look a little wider.
func isJoined(file *parquet.File) bool {
	var end int64
	for _, group := range file.Metadata().RowGroups {
		for _, c := range group.Columns {
			m := &c.MetaData
			end = max(end, chunkStart(m)+m.TotalCompressedSize, m.BloomFilterOffset,
				c.OffsetIndexOffset+int64(c.OffsetIndexLength), c.ColumnIndexOffset+int64(c.ColumnIndexLength))
		}
	}
	var length [4]byte
	if _, err := file.ReadAt(length[:], file.Size()-8); err != nil {
		return false
	}
	gap := file.Size() - 8 - int64(binary.LittleEndian.Uint32(length[:])) - end
	if gap < 12 || gap > file.Size() {
		return false
	}
	window := make([]byte, min(gap+4, 4<<20))
	n, _ := file.ReadAt(window, gap+4-int64(len(window))) // a failure shows again at the first page
	return bytes.Contains(window[:n], []byte("PAR1PAR1"))
}

func chunkStart(m *format.ColumnMetaData) int64 {
	return cmp.Or(m.DictionaryPageOffset, m.DataPageOffset)
}

// checkChunk refuses a column's part of a row group that would not be read aright.
func checkChunk(m *format.ColumnMetaData, writer string) error {
	switch m.Codec {
	case format.Uncompressed, format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4Raw:
	default:
		return fmt.Errorf("its compression is %v, which is not read: write the file with Snappy, Zstandard, gzip, Brotli or LZ4_RAW", m.Codec)
	}
	// DuckDB 1.5 packs the differences of 32-bit integers into 33 bits where they
	// need it. The format does not allow that, and the library misreads it.
	if strings.HasPrefix(writer, "DuckDB") && m.Type == format.Int32 && slices.Contains(m.Encoding, format.DeltaBinaryPacked) {
		low, high := m.Statistics.MinValue, m.Statistics.MaxValue
		if len(low) == 4 && len(high) == 4 && binary.LittleEndian.Uint32(high)-binary.LittleEndian.Uint32(low) >= 1<<31 {
			return errors.New("DuckDB's parquet_version v2 encodes 32-bit integers of so wide a range in a way that is not read: cast the column to BIGINT, or write with parquet_version v1")
		}
	}
	return nil
}
