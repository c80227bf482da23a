package balance_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

// dialOnly takes every connection to the server, whatever name was asked for.
func dialOnly(server *httptest.Server) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
}

// serveTLS has a certificate for 127.0.0.1, example.com and *.example.com.
func serveTLS(t *testing.T) (*httptest.Server, *http.Transport) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, " ", r.TLS.ServerName, " ", r.Proto)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	base := server.Client().Transport.(*http.Transport)
	base.DialContext = dialOnly(server)
	return server, base
}

func TestHostsAndCertificates(t *testing.T) {
	_, base := serveTLS(t)
	for _, c := range []struct{ backend, url, want string }{
		{"https://fallback.example.com", "http://search/", "fallback.example.com fallback.example.com HTTP/2.0"},
		{"192.0.2.1:443", "https://search.example.com/", "search.example.com search.example.com HTTP/2.0"},
		{"https://192.0.2.1", "http://search.example.com/", "search.example.com search.example.com HTTP/2.0"},
		{"replica.test:443", "https://search.example.com/", "search.example.com search.example.com HTTP/2.0"},
		{"127.0.0.1:443", "https://search/", "search search HTTP/2.0"}, // the replica's own certificate
		{"192.0.2.1:443", "https://search/", ""},
		{"https://fallback.test", "https://search.example.com/", ""},
	} {
		client, _ := clientOf(t, base, c.backend)
		got, err := get(client, c.url)
		if refused := errors.As(err, new(*tls.CertificateVerificationError)); got != c.want || refused != (c.want == "") {
			t.Errorf("%s at %s: got %q, %v", c.url, c.backend, got, err)
		}
	}
}

func TestAReplicaPassesEveryCheckOfTheBase(t *testing.T) {
	server, base := serveTLS(t)
	stranger, _ := clientOf(t, &http.Transport{DialContext: dialOnly(server)}, "192.0.2.1:443")
	if _, err := get(stranger, "https://example.com/"); !errors.As(err, new(*tls.CertificateVerificationError)) {
		t.Errorf("with an unknown authority: %v", err)
	}
	base.TLSClientConfig.VerifyConnection = func(state tls.ConnectionState) error {
		return fmt.Errorf("%d chain, but %w", len(state.VerifiedChains), errDown)
	}
	pinned, _ := clientOf(t, base, "192.0.2.1:443")
	if _, err := get(pinned, "https://example.com/"); err == nil || errors.Unwrap(err).Error() != "1 chain, but down" {
		t.Errorf("with a check of the user's: %v", err)
	}
}

func TestARedirectGoesWhereItSays(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, "elsewhere")
	})
	pool := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, "pool")
	})
	loopback := func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == elsewhere.Listener.Addr().String() || address == pool.Listener.Addr().String() {
			return new(net.Dialer).DialContext(ctx, network, address)
		}
		return nil, fmt.Errorf("no server is at %s", address)
	}
	client, _ := clientOf(t, &http.Transport{DialContext: loopback}, pool.URL)
	for to, want := range map[string]string{
		elsewhere.URL: "elsewhere", "/books": "pool", "http://SEARCH:80/books": "pool",
		elsewhere.URL + "/?to=/next": "elsewhere", elsewhere.URL + "/?to=http://search/": "pool",
	} {
		if got, err := get(client, "http://search/?to="+url.QueryEscape(to)); got != want {
			t.Errorf("to %s: got %q, %v", to, got, err)
		}
	}
}

func TestAForwardProxyIsAskedForTheBackend(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	address, _ := url.Parse(proxy.URL)
	client, _ := clientOf(t, &http.Transport{Proxy: http.ProxyURL(address), DialContext: dialOnly(proxy)}, "192.0.2.1:8080")
	if got, err := get(client, "http://search/books?q=tides"); got != "http://192.0.2.1:8080/books?q=tides" {
		t.Errorf("got %q, %v", got, err)
	}
}
