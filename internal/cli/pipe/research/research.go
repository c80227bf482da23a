// Package research serves an MDP's agent and the robust estimators to the Python
// package. Requests are framed as in package pipe, one to a line.
package research

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/mdp"
	"github.com/ballast-bandits/ballast/robust"
)

const recordSeparator = 0x1e

type request struct {
	Op   string
	Text string

	Agent    agentOptions
	Step     int
	Reward   float64
	Done     bool
	Numbers  packed // the actions' features, or the sample
	Features packed // of a regression
	Columns  int    // of the features

	Deviation  *float64
	Confidence float64
}

// packed is little-endian doubles in base64, which can carry what JSON has no number for.
type packed []byte

func (p packed) floats() []float64 {
	numbers := make([]float64, len(p)/8)
	for i := range numbers {
		numbers[i] = math.Float64frombits(binary.LittleEndian.Uint64(p[8*i:]))
	}
	return numbers
}

func (p packed) rows(columns int) [][]float64 {
	return slices.Collect(slices.Chunk(p.floats(), max(columns, 1)))
}

// result holds the answer to any request.
type result struct {
	Numbers []float64 `json:"numbers,omitempty"`
	Action  int       `json:"action"`
	Done    bool      `json:"done,omitempty"`
	Steps   int       `json:"steps,omitempty"`
}

type server struct{ agent *mdp.Agent }

// Serve answers the requests of in, in their order, until it ends.
func Serve(in io.Reader, out io.Writer) error {
	var s server
	lines := bufio.NewReader(in)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		reply, err := s.answer(line[bytes.LastIndexByte(line, recordSeparator)+1:])
		if err != nil {
			reply, _ = json.Marshal(map[string]string{"error": err.Error()})
		}
		if _, err := out.Write(append(reply, '\n')); err != nil {
			return err
		}
	}
}

func (s *server) answer(line []byte) ([]byte, error) {
	var r request
	if err := json.Unmarshal(line, &r); err != nil {
		return nil, err
	}
	if r.Op == "echo" {
		return json.Marshal(map[string]string{"result": r.Text})
	}
	answer, err := s.run(&r)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]result{"result": answer})
}

func (s *server) run(r *request) (result, error) {
	switch r.Op {
	case "mean":
		return mean(r.Numbers.floats(), r.Deviation, r.Confidence)
	case "regress":
		fit, err := robust.Regress(r.Features.rows(r.Columns), r.Numbers.floats())
		return result{Numbers: fit.Coefficients}, err
	}
	return s.play(r)
}

// mean returns Catoni's estimate and the ends of its interval. Without a deviation
// the estimate takes the steadier measure of it, and the interval the safer.
func mean(values []float64, deviation *float64, confidence float64) (result, error) {
	if deviation != nil {
		found, err := robust.Mean(values, *deviation, confidence)
		return result{Numbers: []float64{found.Mean, found.Low, found.High}}, err
	}
	scale, err := robust.Scale(values)
	if err != nil {
		return result{}, err
	}
	if len(values) < 2 {
		return result{}, errors.New("one value says nothing of its deviation: give more, or the deviation")
	}
	steady, steadyErr := robust.Mean(values, scale, confidence)
	if scale > 0 {
		scale = max(scale, stat.StdDev(values, nil))
	}
	safe, safeErr := robust.Mean(values, scale, confidence)
	return result{Numbers: []float64{steady.Mean, min(safe.Low, steady.Low), max(safe.High, steady.High)}}, cmp.Or(steadyErr, safeErr)
}
