// Package jsonl reads logs and tables in JSON Lines.
package jsonl

import (
	"bytes"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Lines is where the objects come from.
type Lines interface {
	// Next returns a line that the reader may change, or io.EOF.
	Next() ([]byte, error)
	// Last returns the number of that line.
	Last() int
}

// Reader reads the parts that tables and logs in JSON Lines share.
type Reader struct {
	jsonscan.Scanner
	lines     Lines
	selection *parse.Selection
	builder   feature.Builder
	texts     parse.Cache[string]
	features  parse.Cache[ballast.Features]
	offer     parse.Offer
	line      []byte
	started   bool
}

// NewReader starts on a file.
func NewReader(lines Lines, selected *parse.Selection) *Reader {
	return &Reader{lines: lines, selection: selected}
}

// nextLine starts on the next line that is not blank, nor a title above the
// first object.
func (j *Reader) nextLine() error {
	for {
		line, err := j.lines.Next()
		if err != nil {
			return err
		}
		line = bytes.TrimPrefix(line, []byte("\ufeff")) // where files were joined
		j.line = line
		j.Reset(line)
		if len(bytes.TrimSpace(line)) > 0 && (j.started || bytes.ContainsAny(line, "{}")) {
			j.started = true
			j.builder.Reset()
			j.offer.Reset()
			return nil
		}
	}
}

// context reads an object of features into the builder.
func (j *Reader) context() {
	j.Object(func(key []byte) {
		name := j.builder.Join("", key)
		switch c := j.Peek(); {
		case c == '"':
			j.builder.Category(name, parse.Intern(&j.texts, j.Text()))
			j.Fail(j.builder.Size().Check())
		case c == '-' || c-'0' <= 9:
			j.Fail(j.builder.Number(name, j.Number()))
		default:
			j.Fail(j.builder.Add(name, j.Value()))
		}
	})
}

// action reads an object, or just an id, into the offer. It passes the keys
// that it does not know to other.
func (j *Reader) action(other func(key []byte)) {
	var action ballast.Action
	if c := j.Peek(); c == '"' || c-'0' <= 9 {
		action.ID = parse.Intern(&j.texts, j.Name())
	} else {
		j.Fields(func(key []byte) {
			switch string(key) {
			case "id":
				action.ID = parse.Intern(&j.texts, j.Name())
			case "features":
				action.Features = j.actionFeatures()
			default:
				other(key)
			}
		})
	}
	j.Fail(j.offer.Add(action))
}

func (j *Reader) actionFeatures() ballast.Features {
	j.Peek()
	start := j.At
	text := j.Skip()
	features, ok := j.features.Parsed[string(text)]
	if ok || j.Err != nil {
		return features
	}
	j.At = start
	features = j.Members()
	j.selection.Categorize("", features)
	j.Fail(feature.Check(features))
	if j.Err == nil {
		j.features.Put(string(text), features)
	}
	return features
}
