package source

import (
	"compress/bzip2"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// compressions are told by a file's first bytes, which each pattern sees in hexadecimal.
var compressions = []struct {
	extension string
	magic     *regexp.Regexp
	open      func(io.Reader) (io.Reader, error)
}{
	{".gz", regexp.MustCompile(`^1f8b`), func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{".zst", regexp.MustCompile(`^(28b52ffd|5.2a4d18)`), func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) // so that it needs no closing
	}},
	{".bz2", regexp.MustCompile(`^425a683.(314159|177245)`), func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{".xz", regexp.MustCompile(`^fd377a585a00`), func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) }},
	{".lz4", regexp.MustCompile(`^04224d18`), func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }},
}

// Extension returns that of a file's name in lower case, under any of a compression.
func Extension(name string) string {
	name = strings.ToLower(name)
	for _, c := range compressions {
		name = strings.TrimSuffix(name, c.extension)
	}
	return filepath.Ext(name)
}
