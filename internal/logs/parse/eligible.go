package parse

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
)

var errNoneEligible = errors.New("it lists no action that the row may get: list one at least, such as the control")

// Eligible reads a cell that lists actions: ids joined by "|", a JSON array of
// ids or of actions, or a list as Python, NumPy, DuckDB or PostgreSQL print one.
func Eligible(text string) (actions []ballast.Action, err error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "[") && json.Valid([]byte(text)):
		actions, err = jsonActions(text)
	case len(text) >= 2 && slices.Contains([]string{"[]", "{}", "()"}, text[:1]+text[len(text)-1:]):
		actions = named(printedIDs(text[1 : len(text)-1]))
	default:
		actions = named(strings.Split(text, "|"))
	}
	switch {
	case err != nil:
		return nil, err
	case len(actions) == 0:
		return nil, errNoneEligible
	}
	return actions, ballast.Validate(nil, actions)
}

// named makes an action of each different id that is not empty.
func named(ids []string) (actions []ballast.Action) {
	seen := map[string]bool{"": true}
	for _, id := range ids {
		id = strings.TrimSpace(id)
		if !seen[id] {
			seen[id], actions = true, append(actions, ballast.Action{ID: strings.Clone(id)})
		}
	}
	return actions
}

func jsonActions(text string) ([]ballast.Action, error) {
	var elements []json.RawMessage
	if err := json.Unmarshal([]byte(text), &elements); err != nil {
		return nil, err
	}
	var ids []string
	var described []ballast.Action
	for _, element := range elements {
		whole := struct {
			ID       json.RawMessage  `json:"id"`
			Features ballast.Features `json:"features"`
		}{ID: element}
		if element[0] == '{' {
			whole.ID = nil
			if err := json.Unmarshal(element, &whole); err != nil {
				return nil, fmt.Errorf(`%s is no action: its "features" must be an object`, Quote([]byte(element)))
			}
		}
		id := string(whole.ID)
		if _, isNumber := Float(id); !isNumber && id != "" {
			id = ""
			if err := json.Unmarshal(whole.ID, &id); err != nil {
				return nil, fmt.Errorf("%s is no action's id: it must be text or a number", Quote([]byte(whole.ID)))
			}
		}
		if len(whole.Features) > 0 {
			described = append(described, ballast.Action{ID: id, Features: whole.Features})
		} else {
			ids = append(ids, id)
		}
	}
	return append(named(ids), described...), nil
}

var (
	printedID   = regexp.MustCompile(`'([^']*)'|"([^"]*)"|([^,\s][^,]*)`)
	onlyNumbers = regexp.MustCompile(`^[-\d\s]*$`)
)

// printedIDs splits what stands between a printed list's brackets.
func printedIDs(text string) (ids []string) {
	if onlyNumbers.MatchString(text) { // NumPy has no commas
		return strings.Fields(text)
	}
	for _, match := range printedID.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1]+match[2]+match[3])
	}
	return ids
}
