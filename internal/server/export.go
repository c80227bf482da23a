package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

var exportQuery = []parameter{
	{"after", "integer", "Only lines whose sequence is above this."},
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
	c.Header().Set("Ballast-Log-Oldest", strconv.FormatInt(export.Oldest, 10))
	if export.Missed > 0 {
		c.Header().Set("Ballast-Log-Missed", strconv.FormatInt(export.Missed, 10))
	}
	c.Header().Set("Content-Type", jsonLines)
	encoder := json.NewEncoder(c)
	encoder.SetEscapeHTML(false) // or a line could outgrow what the commands read
	started := false
	var extended time.Time
	err = export.Each(c.ctx, func(line service.Logged) error {
		if started = true; time.Since(extended) > time.Second {
			extended = time.Now()
			c.extend(bulkTimeout)
		}
		return encoder.Encode(line)
	})
	if err != nil && started {
		// Break the connection, so that half a log cannot pass for the whole.
		s.log.Warn("an export was cut short", "bandit", c.bandit(), "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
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
