package e2e

import (
	"bufio"
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestServeRefusesAWrongSetUp(t *testing.T) {
	taken := strings.TrimPrefix(serve(t).url, "http://")
	for _, test := range []struct {
		line   string
		status int
		want   string
	}{
		{"--listen 0.0.0.0:0", 2, "--allow-no-keys"},
		{"BALLAST_LISTEN=:0", 2, "no key is set"},
		{"--listen 8080", 2, "write it like"},
		{"--listen " + taken, 1, "choose another address"},
		{"BALLAST_SEED=x", 2, "BALLAST_SEED"},
		{"--log-level loud", 2, "debug, info"},
		{"--tls-cert cert.pem", 2, "give both"},
		{"--tls-cert cert.pem --tls-key key.pem", 1, "cert.pem"},
		{"--db no/folder.db", 1, "no such file"},
		{"BALLAST_DB=postgres://me:hunter2@/x?host=" + t.TempDir(), 1, "failed to connect"},
	} {
		cmd := command(t, strings.Fields("serve BALLAST_LISTEN=127.0.0.1:0 "+test.line)...)
		output, _ := cmd.CombinedOutput()
		files, _ := os.ReadDir(cmd.Dir)
		if cmd.ProcessState.ExitCode() != test.status || !bytes.Contains(output, []byte(test.want)) || bytes.Contains(output, []byte("hunter2")) || len(files) > 0 {
			t.Errorf("%s: status %d and files %v: %s", test.line, cmd.ProcessState.ExitCode(), files, output)
		}
	}
}

func TestServeOverTLSWithKeysThatStayOutOfTheLog(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // of a certificate for loopback, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	both := filepath.Join(t.TempDir(), "both.pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(both, text, 0o600); err != nil {
		t.Fatal(err)
	}
	server := serve(t, "--tls-cert", both, "BALLAST_TLS_KEY="+both, "BALLAST_ADMIN_KEY=secret-admin\n", "BALLAST_API_KEY=secret-api",
		"BALLAST_JSON=true", "BALLAST_LOG_LEVEL=error", "--log-level", "debug")
	for key, want := range map[string]int{"secret-admin": http.StatusOK, "secret-api": http.StatusForbidden, "secret-typo": http.StatusUnauthorized} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.url+"/v1/bandits?key="+key, nil)
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := donor.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want || response.TLS == nil {
			t.Errorf("%s: got %s", key, response.Status)
		}
	}
	server.stop()
	for line := range strings.Lines(server.logged()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "secret") {
			t.Errorf("the log has %s", line)
		}
	}
	if got := strings.Count(server.logged(), `"msg":"request"`); got != 3 {
		t.Errorf("%d requests are logged", got)
	}
}

func TestShutdownFinishesTheCallInProgress(t *testing.T) {
	server := serve(t)
	server.must(http.MethodPut, shop, `{"default_reward":0}`, nil)
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	reader := bufio.NewReader(conn)
	expect := func(status int) {
		response, err := http.ReadResponse(reader, nil)
		if err != nil || response.StatusCode != status {
			t.Fatalf("got %v, %v, want %d", response, err, status)
		}
		response.Body.Close()
	}
	const body = `{"actions":["a"]}`
	fmt.Fprintf(conn, "POST %s/decisions HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", shop, len(body))
	expect(http.StatusContinue)
	_ = server.cmd.Process.Signal(syscall.SIGTERM)
	await(t, "the shutdown to begin", func() bool { return strings.Contains(server.logged(), "shutting down") })
	fmt.Fprint(conn, body)
	expect(http.StatusOK)
	if err := server.cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestTheExportFeedsTheOtherCommands(t *testing.T) {
	server := serve(t)
	server.must(http.MethodPut, shop, `{"default_reward":"drop","reward_window":"1h"}`, nil)
	server.must(http.MethodPost, shop+"/outcomes", `{"actions":["a","b"],"chosen":0,"status":"dropped"}`, nil)
	const rows = 120
	for i := range rows {
		var d struct{ Index int }
		server.must(http.MethodPost, shop+"/decisions", fmt.Sprintf(`{"id":"%d","unit":"u%d","context":{"x":%d},"actions":["a","b"]}`, i, i/2, i%3), &d)
		server.must(http.MethodPost, fmt.Sprint(shop, "/decisions/", i, "/rewards"), fmt.Sprintf(`{"value":%d}`, 10*d.Index+i%4), nil)
	}
	log := server.must(http.MethodGet, shop+"/log", "", nil)
	run := func(stdin []byte, words ...string) []byte {
		cmd := command(t, words...)
		var stderr bytes.Buffer
		cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %v: %s", words, err, &stderr)
		}
		return output
	}
	var evaluation struct{ Rows int }
	if output := run(log, "evaluate", "-", "--json", "--cluster", "unit"); json.Unmarshal(output, &evaluation) != nil || evaluation.Rows != rows {
		t.Errorf("evaluate printed %s", output)
	}
	path := filepath.Join(t.TempDir(), "trained.model")
	run(log, "train", "-", "--out", path)
	trained, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const warm = "/v1/bandits/warm"
	server.must(http.MethodPut, warm, `{"default_reward":0}`, nil)
	server.must(http.MethodPut, warm+"/model", string(trained), nil)
	var d struct{ Probabilities []float64 }
	server.must(http.MethodPost, warm+"/decisions", `{"context":{"x":1},"actions":["a","b"]}`, &d)
	if d.Probabilities[1] < 0.9 || !bytes.Equal(server.must(http.MethodGet, warm+"/model", "", nil), trained) {
		t.Errorf("the warm start gives %v, or downloads as another model", d.Probabilities)
	}
}
