package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// ErrLongLine is the error for a line past MaxLine.
var ErrLongLine = errors.New("it is longer than the limit of 16 MiB")

// Lines reads text a line at a time.
type Lines struct {
	text   *bufio.Reader
	number int
	long   []byte
}

// NewLines starts at the first line of s.
func NewLines(s *Source) *Lines { return &Lines{text: s.Reader} }

// Last returns the number of the last line read, from 1.
func (l *Lines) Last() int { return l.number }

// Next returns a line without its ending, valid until the next call.
func (l *Lines) Next() ([]byte, error) {
	line, err := l.text.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && len(l.long) <= MaxLine+len("\r\n") {
			line, err = l.text.ReadSlice('\n')
			l.long = append(l.long, line...)
		}
		line = l.long
	}
	if errors.Is(err, io.EOF) {
		if len(line) == 0 {
			return nil, io.EOF
		}
		err = nil
	}
	l.number++
	line = bytes.TrimRight(line, "\r\n")
	if len(line) > MaxLine {
		err = ErrLongLine
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", l.number, Failure(err))
	}
	return line, nil
}
