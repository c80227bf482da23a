package parquet

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// maxLZ4Ratio is the most that LZ4 can shrink anything.
const maxLZ4Ratio = 255

// checkLZ4 unpacks each page of a chunk once. The library takes a damaged LZ4
// block for one that needs more room, and doubles that until memory runs out.
func checkLZ4(file *io.SectionReader, chunk *format.ColumnMetaData) error {
	pages := bufio.NewReader(io.NewSectionReader(file, chunkStart(chunk), chunk.TotalCompressedSize))
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	var packed, unpacked []byte
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var header format.PageHeader
		if err := decoder.Decode(&header); err != nil {
			return err
		}
		size, room := int(header.CompressedPageSize), int(header.UncompressedPageSize)
		if size < 0 || room < 0 || int64(size) > file.Size() || room/maxLZ4Ratio > size {
			return errors.New("a page's sizes are impossible")
		}
		packed, unpacked = slices.Grow(packed[:0], size)[:size], slices.Grow(unpacked[:0], room)[:room]
		if _, err := io.ReadFull(pages, packed); err != nil {
			return err
		}
		levels := 0 // a page of version 2 leaves them unpacked
		if v2 := header.DataPageHeaderV2; v2.Valid {
			levels = int(v2.V.DefinitionLevelsByteLength + v2.V.RepetitionLevelsByteLength)
			if v2.V.IsCompressed.Valid && !v2.V.IsCompressed.V {
				continue
			}
		}
		if _, err := lz4.UncompressBlock(packed[min(max(levels, 0), size):], unpacked); err != nil {
			return err
		}
	}
}
