// Package pipe serves one model to the process that started this one. It is the
// Go half of the Python package, which ships with it, so the protocol is private.
//
// A request is a JSON object between a record separator and a newline (RFC 7464).
// A caller that is interrupted may leave half of one, which the next separator
// discards. A reply is a line with the key "result" or "error". A request that is
// "quiet" gets none: if it fails, the next request is refused with its error.
// Requests that must arrive together share a line, with unit separators between
// them. They stop at the first error, and have one reply.
package pipe

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
)

const recordSeparator, unitSeparator = 0x1e, 0x1f

type reply struct {
	Result any    `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`
	// NothingLeft marks the one error that a sound caller must expect.
	NothingLeft bool `json:"nothing_left,omitempty"`
}

type server struct {
	model      catalog.Model
	parser     parser
	unreported error // of the first quiet request that failed
}

// Serve answers the requests of in, in their order, until it ends.
func Serve(model catalog.Model, in io.Reader, out io.Writer) error {
	s := server{model: model}
	lines, replies := bufio.NewReaderSize(in, 64<<10), json.NewEncoder(out)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answer, quiet := s.answerAll(line[bytes.LastIndexByte(line, recordSeparator)+1:])
		if quiet {
			continue
		}
		err = replies.Encode(answer)
		if errors.As(err, new(*json.UnsupportedValueError)) { // nothing was written, and the model is still sound
			err = replies.Encode(reply{Error: err.Error()})
		}
		if err != nil {
			return err
		}
	}
}

func (s *server) answerAll(line []byte) (answer reply, quiet bool) {
	for request := range bytes.SplitSeq(line, []byte{unitSeparator}) {
		answer, quiet = s.answer(request)
		if answer.Error != "" {
			break
		}
	}
	return answer, quiet
}

func (s *server) answer(line []byte) (answer reply, quiet bool) {
	r, err := s.parser.parse(line)
	switch {
	case err != nil:
	case r.op == "echo": // how a caller finds its place among replies that it did not read
		return reply{Result: r.text}, false
	case s.unreported != nil && !r.quiet:
		err, s.unreported = s.unreported, nil
	default:
		answer.Result, err = r.run(s.model)
	}
	if err == nil {
		return answer, r.quiet
	}
	if r.quiet && s.unreported == nil {
		s.unreported = fmt.Errorf("this call was not made, because an earlier %s failed: %w", r.op, err)
	}
	return reply{Error: err.Error(), NothingLeft: errors.Is(err, ballast.ErrNothingLeft)}, r.quiet
}
