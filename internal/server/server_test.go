package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

const (
	shopPath    = "/v1/bandits/shop"
	twoActions  = `{"actions":["a","b"]}`
	oneOutcome  = `{"actions":["a"],"chosen":0,"reward":1}` + "\n"
	newSettings = `{"default_reward":"drop"}`
)

// rig is a server with a bandit named shop, called without a network.
type rig struct {
	*testing.T
	server *Server
	db     *store.Store
}

func newRig(t *testing.T, options Options) rig {
	db, err := store.Open(t.Context(), storetest.SQLite(t))
	if err != nil {
		t.Fatal(err)
	}
	svc, err := service.Start(t.Context(), db, service.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := rig{t, New(svc, options), db}
	t.Cleanup(func() {
		svc.Close()
		_ = db.Close()
	})
	if _, err := svc.Create(t.Context(), "shop", service.Settings{DefaultReward: &service.DefaultReward{Drop: true}}); err != nil {
		t.Fatal(err)
	}
	return r
}

// send takes a line such as "GET /healthz", and headers as names and values.
func (r rig) send(line string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(r.Context(), method, "http://localhost"+path, body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		switch headers[i] {
		case "Host":
			request.Host = headers[i+1]
		case "Content-Length":
			request.ContentLength, _ = strconv.ParseInt(headers[i+1], 10, 64)
		}
	}
	answer := httptest.NewRecorder()
	r.server.ServeHTTP(answer, request)
	return answer
}

// expect checks an answer's status and, for a problem, its code: "404 unknown_route".
func (r rig) expect(want string, answer *httptest.ResponseRecorder) *httptest.ResponseRecorder {
	r.Helper()
	got := strconv.Itoa(answer.Code)
	var p problem
	if answer.Header().Get("Content-Type") == "application/problem+json" && json.Unmarshal(answer.Body.Bytes(), &p) == nil && p.Status == answer.Code {
		got += " " + p.Code
	}
	if got != want {
		r.Errorf("got %s, want %s: %.300s", got, want, answer.Body)
	}
	if retry := answer.Code == http.StatusTooManyRequests || answer.Code == http.StatusServiceUnavailable; retry != (answer.Header().Get("Retry-After") != "") {
		r.Errorf("%s has the headers %v", got, answer.Header())
	}
	return answer
}

func (r rig) call(want, line, body string, headers ...string) *httptest.ResponseRecorder {
	r.Helper()
	return r.expect(want, r.send(line, strings.NewReader(body), headers...))
}

// tour calls every route once, in an order that works. Keys are those that may.
var tour = []struct{ pattern, body, status, keys string }{
	{"PUT /v1/bandits/{name}", newSettings, "200", "admin"},
	{"POST /v1/bandits/{name}/decisions", `{"id":"d","unit":"u","scores":true,"context":{"x":[1]},"actions":["a",{"features":{"p":1}}]}`, "200", "admin api"},
	{"POST /v1/bandits/{name}/decisions/{id}/rewards", `{"value":1}`, "200", "admin api"},
	{"POST /v1/bandits/{name}/units/{unit}/rewards", `{"value":1}`, "200", "admin api"},
	{"POST /v1/bandits/{name}/rewards", `{"unit":"u","id":"r","value":1,"time":"2020-01-01T00:00:00Z","metrics":{"margin":2}}`, "200", "admin api"},
	{"PATCH /v1/bandits/{name}", `{"actions":["a",{"id":"b"}],"sticky":"1h","half_life":null}`, "200", "admin"},
	{"POST /v1/bandits/{name}/rollback", `{"to":1}`, "200", "admin"},
	{"POST /v1/bandits/{name}/outcomes", oneOutcome, "200", "admin api"},
	{"GET /v1/bandits", "", "200", "admin read"},
	{"GET /v1/bandits/{name}", "", "200", "admin read"},
	{"GET /v1/bandits/{name}/decisions/{id}", "", "200", "admin read"},
	{"GET /v1/bandits/{name}/log", "", "200", "admin read"},
	{"GET /v1/bandits/{name}/changes", "", "200", "admin read"},
	{"GET /v1/bandits/{name}/units/{unit}", "", "200", "admin read"},
	{"DELETE /v1/bandits/{name}/units/{unit}", "", "200", "admin"},
	{"GET /v1/bandits/{name}/model", "", "200", "admin read"},
	{"PUT /v1/bandits/{name}/model", "the model", "200", "admin"},
	{"GET /metrics", "", "200", "admin read metrics"},
	{"GET /healthz", "", "200", "admin read metrics api wrong none"},
	{"GET /readyz", "", "200", "admin read metrics api wrong none"},
	{"DELETE /v1/bandits/{name}", "", "204", "admin"},
}

var fillPath = strings.NewReplacer("{name}", "shop", "{id}", "d", "{unit}", "u").Replace

func TestEachKeyDoesOnlyItsOwnJob(t *testing.T) {
	r := newRig(t, Options{Keys: Keys{API: "api", Metrics: "metrics", Read: "read", Admin: "admin"}})
	if len(tour) != len(r.server.apiRoutes()) {
		t.Fatal("the tour misses a route")
	}
	model := r.call("200", "GET "+shopPath+"/model", "", "Authorization", "bearer  read").Body.String()
	for _, stop := range tour {
		for key, want := range map[string]string{
			"none": "401 unauthorized", "wrong": "401 unauthorized", "api": "403 forbidden", "read": "403 forbidden",
			"metrics": "403 forbidden", "admin": "",
		} {
			if strings.Contains(stop.keys, key) {
				want = stop.status
			}
			header := strings.TrimSuffix("Bearer "+key, "Bearer none")
			r.call(want, fillPath(stop.pattern), strings.Replace(stop.body, "the model", model, 1), "Authorization", header, "Host", "ballast.test")
		}
	}
}

func TestTheMetricsKeyDoesNotOpenTheDashboard(t *testing.T) {
	newRig(t, Options{Keys: Keys{Metrics: "metrics"}}).call("403 forbidden", "GET /dashboard/view", "", "Authorization", "Bearer metrics")
}

func TestAKeyThatIsNotSetOpensNothing(t *testing.T) {
	r := newRig(t, Options{Keys: Keys{API: "api"}})
	for _, header := range []string{"", "Bearer", "Bearer ", "Basic api"} {
		r.call("401 unauthorized", "GET "+shopPath, "", "Authorization", header)
	}
	r.call("403 forbidden", "DELETE "+shopPath, "", "Authorization", "Bearer api")
}

func TestAWebPageCannotDriveAServerWithoutKeys(t *testing.T) {
	const decide = "POST " + shopPath + "/decisions"
	r := newRig(t, Options{})
	r.call("403 cross_origin", decide, twoActions, "Sec-Fetch-Site", "cross-site", "Content-Type", "text/plain")
	r.call("403 cross_origin", decide, twoActions, "Sec-Fetch-Site", "same-site")
	r.call("403 cross_origin", decide, twoActions, "Origin", "http://localhost:3000")
	r.call("403 cross_origin", decide, twoActions, "Origin", "null")
	r.call("200", decide, twoActions, "Origin", "http://localhost")
	for host, want := range map[string]string{
		"rebound.test:8080": "403 unknown_host", "localhost.rebound.test": "403 unknown_host", "127.0.0.1.rebound.test": "403 unknown_host",
		"LOCALHOST:8080": "200", "127.0.0.1:8080": "200", "[::1]:8080": "200",
	} {
		r.call(want, "GET "+shopPath+"/log", "", "Host", host, "Sec-Fetch-Site", "same-origin")
	}
	open := newRig(t, Options{AnyHost: true})
	open.call("200", decide, twoActions, "Host", "ballast:8080")
	open.call("403 cross_origin", decide, twoActions, "Host", "ballast:8080", "Sec-Fetch-Site", "cross-site")
}

func TestAnswersMatchTheOpenAPIDocument(t *testing.T) {
	r := newRig(t, Options{})
	api := describeAPI(r.server.apiRoutes())
	if served, err := json.Marshal(api); err != nil || !bytes.Equal(served, bytes.TrimSpace(r.call("200", "GET /openapi.json", "").Body.Bytes())) {
		t.Errorf("another document is served: %v", err)
	}
	conforms := func(what string, described *huma.MediaType, text string) {
		if described == nil {
			t.Fatalf("%s is not described", what)
		}
		for line := range strings.Lines(text) {
			var value any
			var result huma.ValidateResult
			if described.Schema != nil && json.Unmarshal([]byte(line), &value) == nil {
				huma.Validate(api.Components.Schemas, described.Schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, value, &result)
			}
			if len(result.Errors) > 0 || described.Schema != nil && value == nil {
				t.Errorf("%s: %s: %v", what, line, result.Errors)
			}
		}
	}
	model := r.call("200", "GET "+shopPath+"/model", "").Body.String()
	for _, stop := range tour {
		method, path, _ := strings.Cut(stop.pattern, " ")
		item := api.Paths[path]
		op := map[string]*huma.Operation{"GET": item.Get, "PUT": item.Put, "POST": item.Post, "PATCH": item.Patch, "DELETE": item.Delete}[method]
		if stop.body != "" {
			for _, described := range op.RequestBody.Content {
				conforms("the request of "+stop.pattern, described, stop.body)
			}
		}
		if answer := r.call(stop.status, fillPath(stop.pattern), strings.Replace(stop.body, "the model", model, 1)); answer.Body.Len() > 0 {
			media, _, _ := strings.Cut(answer.Header().Get("Content-Type"), ";")
			conforms("the answer of "+stop.pattern, op.Responses[stop.status].Content[media], answer.Body.String())
		}
	}
	gone := r.call("404 unknown_bandit", "GET "+shopPath, "").Body.String()
	conforms("a problem", api.Paths["/v1/bandits/{name}"].Get.Responses["default"].Content["application/problem+json"], gone)
}

func TestRefusalsAreProblemsWithStableCodes(t *testing.T) {
	r := newRig(t, Options{})
	r.call("201", "PUT /v1/bandits/new", newSettings)
	r.call("400 invalid_request", "PUT /v1/bandits/new", `{}`)
	r.call("409 conflict", "PUT /v1/bandits/new", `{"default_reward":0,"minimize":true}`)
	r.call("404 unknown_bandit", "POST /v1/bandits/%00%ff/decisions", twoActions)
	r.call("404 unknown_decision", "POST "+shopPath+"/decisions/%00%ff/rewards", `{"value":1}`)
	r.call("404 unknown_route", "GET /v2", "")
	r.call("400 invalid_request", "PUT "+shopPath+"/model", "not a model")
	r.call("415 unsupported_encoding", "POST "+shopPath+"/outcomes", oneOutcome, "Content-Encoding", "gzip")
	if allow := r.call("405 method_not_allowed", "POST "+shopPath, "").Header().Get("Allow"); allow != "GET, PUT, PATCH, DELETE" {
		t.Errorf("Allow is %q", allow)
	}
	for query, want := range map[string]string{
		"after=&from=&to=": "200", "from=2030-01-01T00:00:00+02:00&to=2031-01-01": "200",
		"after=-1": "400 invalid_request", "from=yesterday": "400 invalid_request", "since=1": "400 invalid_request", "after=%zz": "400 invalid_request",
	} {
		r.call(want, "GET "+shopPath+"/log?"+query, "")
	}
	cut := io.MultiReader(strings.NewReader(oneOutcome), iotest.ErrReader(io.ErrUnexpectedEOF))
	r.expect("400 invalid_request", r.send("POST "+shopPath+"/outcomes", cut))
}

func TestAnyIDCanBeRewarded(t *testing.T) {
	r := newRig(t, Options{})
	for _, id := range []string{"a/b", "/a/", "//", "a/../b", "...", "50% +?#", "é\x00", strings.Repeat("😀", service.MaxID)} {
		quoted, _ := json.Marshal(id)
		r.call("200", "POST "+shopPath+"/decisions", fmt.Sprintf(`{"id":%s,"actions":["a"]}`, quoted))
		r.call("200", "POST "+shopPath+"/decisions/"+url.PathEscape(id)+"/rewards", `{"value":1}`)
	}
	for _, id := range []string{"/", ".", ".."} {
		r.call("400 invalid_request", "POST "+shopPath+"/decisions", fmt.Sprintf(`{"id":%q,"actions":["a"]}`, id))
	}
}

func TestBodiesStopAtTheirLimits(t *testing.T) {
	const decide = "POST " + shopPath + "/decisions"
	r := newRig(t, Options{})
	full := twoActions + strings.Repeat(" ", maxRequest-len(twoActions))
	for _, length := range [][]string{nil, {"Content-Length", "-1"}} {
		r.call("200", decide, full, length...)
		r.call("413 too_large", decide, full+" ", length...)
	}
	for line, limit := range map[string]int{"POST " + shopPath + "/outcomes": maxBatch, "PUT " + shopPath + "/model": maxModel} {
		unread := iotest.ErrReader(errors.New("the body was read"))
		r.expect("413 too_large", r.send(line, unread, "Content-Length", strconv.Itoa(limit+1)))
	}
	if held := r.server.bodies.held + r.server.bulkBodies.held + r.server.calls.held.Load(); held != 0 {
		t.Errorf("%d is still held", held)
	}
}

func TestOverloadIsRefusedAndPasses(t *testing.T) {
	const decide = "POST " + shopPath + "/decisions"
	r := newRig(t, Options{})
	r.server.calls.held.Add(maxCalls)
	r.call("429 overloaded", decide, twoActions)
	r.call("200", "GET /healthz", "")
	r.call("200", "GET /metrics", "")
	r.server.calls.give()

	large := twoActions + strings.Repeat(" ", smallBody)
	r.server.bodies.held = maxHeldBytes
	r.call("429 overloaded", decide, large)
	r.call("200", decide, twoActions, "Content-Length", "-1")
	r.server.bodies.held = 0
	r.call("200", decide, large)
}

func TestMetricsCountByBanditAndRoute(t *testing.T) {
	r := newRig(t, Options{})
	r.call("200", "POST "+shopPath+"/decisions", twoActions)
	r.call("404 unknown_decision", "POST "+shopPath+"/decisions/typo/rewards", `{"value":1}`)
	text := r.call("200", "GET /metrics", "").Body.String()
	for _, want := range []string{
		`ballast_decisions_total{bandit="shop"} 1`, `ballast_pending{bandit="shop"} 1`, `ballast_unknown_rewards_total{bandit="shop"} 1`,
		`ballast_http_requests_total{route="POST /v1/bandits/{name}/decisions/{id}/rewards",status="404"} 1`, `ballast_database_up 1`,
	} {
		if !strings.Contains(text, "\n"+want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
}

// closingWriter takes the database away once an answer has begun.
type closingWriter struct {
	*httptest.ResponseRecorder
	db *store.Store
}

func (w closingWriter) Write(text []byte) (int, error) {
	_ = w.db.Close()
	return w.ResponseRecorder.Write(text)
}

func TestAnOutageBreaksAnExportAndRefusesTheRest(t *testing.T) {
	r := newRig(t, Options{})
	r.call("200", "POST "+shopPath+"/outcomes", strings.Repeat(oneOutcome, 300))
	func() {
		defer func() {
			if err, _ := recover().(error); !errors.Is(err, http.ErrAbortHandler) {
				t.Errorf("half a log ended with %v", err)
			}
		}()
		r.server.ServeHTTP(closingWriter{httptest.NewRecorder(), r.db}, httptest.NewRequest(http.MethodGet, "http://localhost"+shopPath+"/log", nil))
	}()
	r.call("503 unavailable", "POST "+shopPath+"/decisions", twoActions)
	r.call("503 unavailable", "GET "+shopPath+"/log", "")
	r.call("503 unavailable", "GET /readyz", "")
	r.call("200", "GET /healthz", "")
}

func TestAPanicIsACounted500(t *testing.T) {
	r := newRig(t, Options{})
	r.call("200", decideLine, twoActions)
	r.server.add(route{pattern: "GET /v1/bandits/{name}/fault", handle: func(*call) error { panic("hunter2") }})
	if body := r.call("500 internal_error", "GET "+shopPath+"/fault", "").Body.String(); strings.Contains(body, "hunter2") {
		t.Errorf("the caller is told %s", body)
	}
	for line, want := range map[string]string{
		"GET /healthz":    `{"status":"degraded","panics":1}`,
		"GET /readyz":     `{"status":"degraded","panics":1}`,
		"GET " + shopPath: `"panics":1`,
		"GET /metrics":    "ballast_panics_total 1\n",
	} {
		if body := r.call("200", line, "").Body.String(); !strings.Contains(body, want) {
			t.Errorf("%s lacks %s: %.300s", line, want, body)
		}
	}
}
