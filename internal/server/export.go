package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

var exportQuery = []parameter{
	{"after", "integer", "The sequence of the last line that you have."},
	{"from", "string", "Only decisions made at or after this RFC 3339 time, or date in UTC."},
	{"to", "string", "Only decisions made before this RFC 3339 time, or date in UTC."},
	{"strict", "boolean", "Answer 410 if retention has removed lines that were asked for. It is true by default if after is given."},
}

func (s *Server) export(c *call) error {
	part, err := parseRange(c.request.URL.RawQuery)
	if err != nil {
		return err
	}
	export, err := s.service.Export(c.ctx, c.bandit(), part)
	if err != nil {
		return err
	}
	return s.lines(c, export, export.Each)
}

func (s *Server) changes(c *call) error {
	query := c.request.URL.Query()
	query.Del("after")
	if len(query) > 0 {
		return service.Refuse(service.Invalid, "changes takes only after")
	}
	part, err := parseRange(c.request.URL.RawQuery)
	if err != nil {
		return err
	}
	var after *int64
	if part.Strict {
		after = &part.After
	}
	export, err := s.service.Changed(c.ctx, c.bandit(), after)
	if err != nil {
		return err
	}
	return s.lines(c, export, export.EachChange)
}

// eachLine calls a function with some lines.
type eachLine func(context.Context, func(service.Logged) error) error

func (s *Server) lines(c *call, export *service.Export, each eachLine) error {
	c.Header().Set("Ballast-Log-Oldest", strconv.FormatInt(export.Oldest, 10))
	c.Header().Set("Ballast-Log-Head", strconv.FormatInt(export.Head, 10))
	if export.Missed > 0 {
		c.Header().Set("Ballast-Log-Missed", strconv.FormatInt(export.Missed, 10))
	}
	c.Header().Set("Content-Type", jsonLines)
	return s.stream(c, each, "", "\n", "\n")
}

// unitRecord is what unit writes, a decision at a time.
type unitRecord struct {
	Unit      string           `json:"unit"`
	Decisions []service.Logged `json:"decisions" nullable:"false"`
}

func (s *Server) unit(c *call) error {
	unit := c.request.PathValue("unit")
	quoted, err := json.Marshal(unit)
	if err != nil {
		return err
	}
	c.Header().Set("Content-Type", "application/json")
	return s.stream(c, func(ctx context.Context, use func(service.Logged) error) error {
		return s.service.EachOfUnit(ctx, c.bandit(), unit, use)
	}, `{"unit":`+string(quoted)+`,"decisions":[`, ",", "]}\n")
}

// stream writes lines as they come, within and between some text. An error
// before the first line is still answered as a problem.
func (s *Server) stream(c *call, each eachLine, opening, between, closing string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // or a line could outgrow what the commands read
	started := false
	var extended time.Time
	err := each(c.ctx, func(line service.Logged) error {
		if time.Since(extended) > time.Second {
			extended = time.Now()
			c.extend(bulkTimeout)
		}
		text.Reset()
		text.WriteString(opening)
		if err := encoder.Encode(line); err != nil {
			return err
		}
		started, opening = true, between
		_, err := c.Write(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
		return err
	})
	switch {
	case err != nil && started:
		// Break the connection, so that a part cannot pass for the whole.
		s.log.Warn("an export was cut short", "bandit", c.bandit(), "error", err)
		panic(http.ErrAbortHandler)
	case err != nil:
		return err
	case !started && opening == "":
		return nil
	case !started:
		closing = opening + closing
	}
	_, _ = io.WriteString(c, closing) // the reader may have gone
	return nil
}

func parseRange(rawQuery string) (part service.Range, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return part, service.Refuse(service.Invalid, "the query is not valid: %.200v", err)
	}
	part.Strict = query.Get("after") != "" && !query.Has("strict")
	for key := range query {
		value := query.Get(key)
		switch key {
		case "after":
			part.After, err = parseSequence(value)
		case "from":
			part.From, err = parseTime(value)
		case "to":
			part.To, err = parseTime(value)
		case "strict":
			if part.Strict, err = strconv.ParseBool(value); err != nil {
				err = errors.New("give true or false")
			}
		default:
			err = errors.New("the log takes only after, from, to and strict")
		}
		if err != nil {
			return part, service.Refuse(service.Invalid, "%.40s is %.100q: %v", key, value, err)
		}
	}
	return part, nil
}

func parseSequence(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	sequence, err := strconv.ParseInt(text, 10, 64)
	if err != nil || sequence < 0 {
		return 0, errors.New("give the sequence of the last line that you have")
	}
	return sequence, nil
}

func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	return service.ParseTime(strings.ReplaceAll(text, " ", "+")) // what a query makes of a zone's unescaped plus
}
