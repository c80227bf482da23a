package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service"
)

var (
	curlCall = regexp.MustCompile(`8080(/\S+) --json '([^']*)'`)
	decimal  = regexp.MustCompile(`\d+\.\d+`)
)

// readmeCall is one of the README's calls, to be made with some keys changed.
type readmeCall struct {
	path string
	body map[string]any
}

func (c readmeCall) with(t *testing.T, changes map[string]any) string {
	body := maps.Clone(c.body)
	maps.Copy(body, changes)
	encoded, err := json.Marshal(body)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func readmeCalls(t *testing.T) (create, decide, reward readmeCall) {
	matches := curlCall.FindAllStringSubmatch(shellBlocks(t, "README.md", "curl ")[0], -1)
	for i, call := range []*readmeCall{&create, &decide, &reward} {
		if i >= len(matches) || json.Unmarshal([]byte(matches[i][2]), &call.body) != nil {
			t.Fatalf("the README's calls are %q", matches)
		}
		call.path = matches[i][1]
	}
	return create, decide, reward
}

// A shop with repeat customers, second orders, late orders, refunds and retries.
func TestAShopOnTheREADMEsCallsAgreesWithItsLedger(t *testing.T) {
	const visits, customers = 400, 90
	create, decide, reward := readmeCalls(t)
	server, random := serve(t), rand.New(rand.NewPCG(1, 2))
	server.must(http.MethodPut, create.path, create.with(t, map[string]any{"reward_window": "1s"}), nil)

	ledger, orders := map[string]float64{}, 0
	send := func(visit string, value float64) {
		orders++
		ledger[visit] += value
		body := reward.with(t, map[string]any{"id": fmt.Sprint("order-", orders), "value": value})
		for _, want := range []string{service.Accepted, service.Duplicate}[:1+random.IntN(2)] {
			var receipt service.Receipt
			server.must(http.MethodPost, strings.Replace(reward.path, "visit-1", visit, 1), body, &receipt)
			if receipt.Status != want {
				t.Fatalf("%s is %s, want %s", body, receipt.Status, want)
			}
		}
	}
	var later []func()
	for i := range visits {
		visit, price := fmt.Sprint("visit-", i), float64(20+random.IntN(200))
		server.must(http.MethodPost, decide.path, decide.with(t, map[string]any{"id": visit, "unit": fmt.Sprint("customer-", random.IntN(customers))}), nil)
		ledger[visit] = 0
		switch random.IntN(6) {
		case 0:
			send(visit, price)
			send(visit, price/2)
		case 1:
			later = append(later, func() { send(visit, price) })
		case 2:
			send(visit, price)
			later = append(later, func() { send(visit, -price) })
		case 3:
			send(visit, price)
			send(visit, -price/4)
		}
	}
	settled := func() bool {
		var status service.Status
		server.must(http.MethodGet, create.path, "", &status)
		return status.Pending == 0 && status.Lag == 0
	}
	await(t, "the windows to close", settled)
	for _, send := range later {
		send()
	}
	await(t, "the corrections", settled)

	export, exported, mean := server.must(http.MethodGet, create.path+"/log", "", nil), map[string]float64{}, 0.0
	for text := range bytes.Lines(export) {
		var line event.Line
		if err := json.Unmarshal(text, &line); err != nil {
			t.Fatal(err)
		}
		exported[line.ID], mean = *line.Reward, mean+ledger[line.ID]/visits
	}
	if !maps.Equal(exported, ledger) {
		t.Errorf("the export has %v, and the ledger %v", exported, ledger)
	}
	if logged := loggedValue(t, export); math.Abs(logged-mean) > 1e-9 {
		t.Errorf("evaluate has a mean of %v, and the ledger %v", logged, mean)
	}
	page := server.must(http.MethodGet, "/dashboard/view?bandit=offers", "", nil)
	_, text, _ := strings.Cut(tag.ReplaceAllString(string(page), " "), "Mean reward")
	shown, _ := strconv.ParseFloat(decimal.FindString(text), 64)
	if math.Abs(shown-mean) > 0.051 {
		t.Errorf("the dashboard has a mean of %v, and the ledger %v", shown, mean)
	}
}

var tag = regexp.MustCompile(`<[^>]*>`)

// loggedValue is the mean reward that evaluate finds in an export.
func loggedValue(t *testing.T, export []byte) float64 {
	evaluate := command(t, "evaluate", "-", "--json")
	evaluate.Stdin = bytes.NewReader(export)
	output, err := evaluate.Output()
	type policy struct {
		Name  string
		Value float64
	}
	var result struct{ Policies []policy }
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	i := slices.IndexFunc(result.Policies, func(p policy) bool { return p.Name == "logged" })
	if err != nil || i < 0 {
		t.Fatalf("evaluate: %v\n%s", err, output)
	}
	return result.Policies[i].Value
}
