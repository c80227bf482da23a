// Package modelfile is the envelope that every saved model shares:
//
//	"BALLAST\n", version, policy name, minimize, the policy's state, CRC-32C
//
// The checksum covers all that precedes it.
package modelfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

// Version is the format that this build writes. It reads every earlier one.
const Version = 3

// MaxSize is the largest model that is read.
const MaxSize = 1 << 30

const magic = "BALLAST\n"

// ErrDamaged marks a file that is not a whole, sound model.
var ErrDamaged = errors.New("damaged model file")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Header is what can be known of a model without knowing its policy.
type Header struct {
	Policy   string
	Minimize bool
}

func (h *Header) code(c *Codec) {
	c.String(&h.Policy)
	c.Bool(&h.Minimize)
}

func (c *Codec) writeFile(header Header, state func(*Codec)) {
	c.data, c.version = []byte(magic), Version
	c.Int(&c.version)
	header.code(c)
	state(c)
}

// Encode returns the file for the state that the function codes.
func Encode(header Header, state func(*Codec)) []byte {
	var c Codec
	c.writeFile(header, state)
	return binary.LittleEndian.AppendUint32(c.data, crc32.Checksum(c.data, castagnoli))
}

// Write is [Encode] as a stream, which holds no copy of the model.
func Write(w io.Writer, header Header, state func(*Codec)) error {
	sum := crc32.New(castagnoli)
	c := Codec{stream: stream{sink: io.MultiWriter(sum, w)}}
	c.writeFile(header, state)
	c.flush()
	c.data = binary.LittleEndian.AppendUint32(c.data, sum.Sum32())
	c.flush()
	return c.err
}

// File is a model whose envelope has been checked.
type File struct {
	Header
	whole *io.SectionReader
}

// Read reads r to its end and checks the envelope. If r can seek, no copy of it
// is held, and so it must stay open until the file is decoded.
func Read(r io.Reader) (*File, error) {
	start := make([]byte, len(magic))
	n, err := io.ReadFull(r, start)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("reading model: %w", err)
	}
	if string(start[:n]) != magic {
		return nil, fmt.Errorf("%w: it does not start like a Ballast model", ErrDamaged)
	}
	whole, err := wholeOf(r)
	if err != nil {
		return nil, fmt.Errorf("reading model: %w", err)
	}
	if whole.Size() > MaxSize {
		return nil, errors.New("the model is larger than the limit of 1 GiB")
	}
	f := &File{whole: whole}
	if err := f.verify(); err != nil {
		return nil, err
	}
	if err := f.open(&f.Header).err; err != nil {
		return nil, err
	}
	return f, nil
}

// wholeOf returns the file whose magic has just been read from r.
func wholeOf(r io.Reader) (*io.SectionReader, error) {
	if file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		if start, err := file.Seek(-int64(len(magic)), io.SeekCurrent); err == nil { // a pipe cannot
			end, err := file.Seek(0, io.SeekEnd)
			return io.NewSectionReader(file, start, end-start), err
		}
	}
	raw, err := io.ReadAll(io.LimitReader(io.MultiReader(strings.NewReader(magic), r), MaxSize+1))
	return io.NewSectionReader(bytes.NewReader(raw), 0, int64(len(raw))), err
}

func (f *File) verify() error {
	sum, end := crc32.New(castagnoli), f.whole.Size()-crc32.Size
	r := f.Reader()
	if _, err := io.CopyN(sum, r, end); err != nil {
		return fmt.Errorf("reading model: %w", err)
	}
	var stated uint32
	if err := binary.Read(r, binary.LittleEndian, &stated); err != nil {
		return fmt.Errorf("reading model: %w", err)
	}
	if end < int64(len(magic)) || sum.Sum32() != stated {
		return fmt.Errorf("%w: wrong checksum, so it was cut short or changed", ErrDamaged)
	}
	return nil
}

// open reads the version and the header, and stops at the policy's state.
func (f *File) open(header *Header) *Codec {
	size := int(f.whole.Size()) - len(magic) - crc32.Size
	c := &Codec{reading: true, stream: stream{
		source: io.NewSectionReader(f.whole, int64(len(magic)), int64(size)), left: size, buffer: make([]byte, min(size, bufferSize)),
	}}
	c.Int(&c.version)
	if c.version > Version {
		c.err = fmt.Errorf("the model has format version %d and this build reads up to %d: upgrade Ballast", c.version, Version)
	}
	header.code(c)
	c.Require(c.version >= 1, "version")
	return c
}

// Reader returns the whole file again, for a policy's own loader.
func (f *File) Reader() io.Reader { return io.NewSectionReader(f.whole, 0, f.whole.Size()) }

// Decode reads the policy's state, which must use up the file.
func (f *File) Decode(state func(*Codec)) error {
	c := f.open(new(Header))
	if c.Sound() {
		state(c)
	}
	c.Require(c.left == 0, "length")
	return c.err
}
