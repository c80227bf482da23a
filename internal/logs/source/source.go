// Package source opens a file as UTF-8 text or as Parquet, whatever its
// compression and line endings.
package source

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	// StandardInput is the Name of the path "-".
	StandardInput = "standard input"
	// MaxLine is the most bytes that a line or a document may have.
	MaxLine    = 16 << 20
	sampleSize = 1 << 20 // how much of a file's start decides its format and dialect

	parquetMagic = "PAR1"
)

// Source is an open file, decompressed and, unless it is Parquet, in UTF-8.
type Source struct {
	Name string   // for messages
	File *os.File // nil for standard input
	*bufio.Reader
	Zipped bool
	Sample []byte // the start of the text; nil for Parquet
	Whole  bool   // whether sample is all of it
}

// Open opens path, or stdin for "-".
func Open(path string, stdin io.Reader) (*Source, error) {
	s := &Source{Name: StandardInput}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		s.Name, s.File, stdin = path, file, file
	}
	if err := s.decode(stdin); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", s.Name, err), s.Close())
	}
	return s, nil
}

func (s *Source) decode(r io.Reader) error {
	s.Reader = bufio.NewReaderSize(r, 64<<10)
	for _, c := range compressions {
		if !c.magic.MatchString(hex.EncodeToString(s.start(8))) {
			continue
		}
		unzipped, err := c.open(s.Reader)
		if err != nil {
			return Failure(err)
		}
		s.Reader, s.Zipped = bufio.NewReaderSize(unzipped, 64<<10), true
	}
	if s.startsWith("PK\x03\x04") {
		return errors.New("it is a zip archive or a workbook: unpack it, or save the sheet as CSV")
	}
	if s.startsWith("ARROW1\x00") || s.startsWith("Obj\x01") || s.startsWith("ORC") && !utf8.Valid(s.start(64)) {
		return errors.New("it is an Arrow, Avro or ORC file: write it as Parquet, or pass its table to Ballast's Python package")
	}
	if s.startsWith("PARE") && !utf8.Valid(s.start(64)) {
		return errors.New("it is encrypted Parquet, which is not read")
	}
	if s.startsWith(parquetMagic + "\x15") { // a Thrift field follows the magic
		return nil
	}
	var text io.Reader = transform.NewReader(s.Reader, transform.Chain(unicode.BOMOverride(transform.Nop), validator{}))
	sample, err := io.ReadAll(io.LimitReader(text, sampleSize))
	if err != nil {
		return fmt.Errorf("line %d: %w", bytes.Count(sample, []byte("\n"))+1, Failure(err))
	}
	if bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(bytes.TrimSpace(sample), '\r') >= 0 { // Excel's "CSV (Macintosh)"
		sample, text = bytes.ReplaceAll(sample, []byte("\r"), []byte("\n")), transform.NewReader(text, runes.Map(returnToNewline))
	}
	s.Sample, s.Whole = sample, len(sample) < sampleSize
	s.Reader = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(sample), text), min(len(sample), 256<<10))
	switch {
	case len(bytes.TrimSpace(sample)) == 0 && s.Whole:
		return ErrEmpty
	case bytes.IndexByte(sample[:min(len(sample), 64)], 0) >= 0:
		return errNotText
	}
	return nil
}

// validator is encoding.UTF8Validator, but quicker on sound text: see BenchmarkValidator.
type validator struct{ transform.NopResetter }

func (validator) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return encoding.UTF8Validator.Transform(dst, src, atEOF)
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// ErrEmpty is the error for a file that holds nothing but space.
var ErrEmpty = errors.New("it is empty")

var errNotText = errors.New("it is not text in UTF-8, or in UTF-16 with a byte order mark: save it as UTF-8")

func (s *Source) start(size int) []byte {
	start, _ := s.Peek(size) // a failure shows again at the next read
	return start
}

func (s *Source) startsWith(magic string) bool { return string(s.start(len(magic))) == magic }

// Close closes the file, but leaves standard input open.
func (s *Source) Close() error {
	if s.File == nil {
		return nil
	}
	return s.File.Close()
}

// Failure words an error from below the parsers.
func Failure(err error) error {
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errNotText
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the compressed file is cut short")
	}
	return err
}
