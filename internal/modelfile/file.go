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
)

// Version is the format that this build writes. It reads every earlier one.
const Version = 2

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

// Encode returns the file for the state that the function codes.
func Encode(header Header, state func(*Codec)) []byte {
	c := &Codec{data: []byte(magic), version: Version}
	c.Int(&c.version)
	header.code(c)
	state(c)
	return binary.LittleEndian.AppendUint32(c.data, crc32.Checksum(c.data, castagnoli))
}

// File is a model whose envelope has been checked.
type File struct {
	Header
	raw   []byte
	state Codec
}

// Read reads r to its end and checks the envelope.
func Read(r io.Reader) (*File, error) {
	start := make([]byte, len(magic))
	n, err := io.ReadFull(r, start)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("reading model: %w", err)
	}
	if string(start[:n]) != magic {
		return nil, fmt.Errorf("%w: it does not start like a Ballast model", ErrDamaged)
	}
	raw, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), r), MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading model: %w", err)
	}
	if len(raw) > MaxSize {
		return nil, errors.New("the model is larger than the limit of 1 GiB")
	}
	end := len(raw) - crc32.Size
	if end < len(magic) || crc32.Checksum(raw[:end], castagnoli) != binary.LittleEndian.Uint32(raw[end:]) {
		return nil, fmt.Errorf("%w: wrong checksum, so it was cut short or changed", ErrDamaged)
	}
	f := &File{raw: raw, state: Codec{data: raw[len(magic):end], reading: true}}
	c := &f.state
	if c.Int(&c.version); c.version > Version {
		return nil, fmt.Errorf("the model has format version %d and this build reads up to %d: upgrade Ballast", c.version, Version)
	}
	if f.code(c); !c.Require(c.version >= 1, "version") {
		return nil, c.err
	}
	return f, nil
}

// Reader returns the whole file again, for a policy's own loader.
func (f *File) Reader() io.Reader { return bytes.NewReader(f.raw) }

// Decode reads the policy's state, which must use up the file.
func (f *File) Decode(state func(*Codec)) error {
	c := f.state
	state(&c)
	c.Require(len(c.data) == 0, "length")
	return c.err
}
