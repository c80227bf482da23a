// Package client calls one bandit of a Ballast decision service. It retries
// without counting anything twice, and can fall back to an action of your
// choice when the service does not answer. See docs/reference/client.md.
package client

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// Options are a Client's settings. The zero value of each is its default.
type Options struct {
	// Key is one of the service's keys, if it has any: the API key to decide and
	// reward, the read key to read, or the admin key for everything.
	Key string
	// Attempts is the most times that one call is sent, by default 4.
	Attempts int
	// Timeout bounds each attempt, and is by default 3 seconds. It does not apply
	// to a batch, a log, a model, a rollback or an erasure. A deadline in a
	// call's context bounds the whole call.
	Timeout time.Duration
	// HTTPClient sends the requests. Give one for your own TLS or tracing.
	HTTPClient *http.Client
}

// Client is safe for concurrent use.
type Client struct {
	bandits, bandit, decisions, units string // URLs
	options                           Options
}

// pooled keeps enough idle connections for a busy caller: net/http's default is 2.
var pooled = &http.Client{Transport: &http.Transport{
	Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 128, IdleConnTimeout: 90 * time.Second,
}}

// New returns a client for a bandit of the service at endpoint, such as
// "http://127.0.0.1:8080". It sends nothing, so the service may be down.
func New(endpoint, bandit string, options Options) (*Client, error) {
	base, err := url.Parse(endpoint)
	options.Key = strings.TrimSpace(options.Key) // one read from a file often keeps a newline
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || strings.ContainsAny(endpoint, "?#"):
		// It is not quoted, since it may hold a password.
		return nil, errors.New("the endpoint must be a URL with no query, such as http://127.0.0.1:8080")
	case bandit == "":
		return nil, errors.New("the bandit's name is empty")
	case strings.ContainsFunc(options.Key, unicode.IsControl):
		return nil, errors.New("the key holds a control character")
	case options.Attempts < 0 || options.Timeout < 0:
		return nil, fmt.Errorf("attempts is %d and timeout is %v: neither may be negative", options.Attempts, options.Timeout)
	}
	options.Attempts = cmp.Or(options.Attempts, 4)
	options.Timeout = cmp.Or(options.Timeout, 3*time.Second)
	options.HTTPClient = cmp.Or(options.HTTPClient, pooled)
	bandits := strings.TrimRight(endpoint, "/") + "/v1/bandits"
	root := bandits + "/" + segment(bandit)
	return &Client{bandits, root, root + "/decisions", root + "/units", options}, nil
}

// segment escapes a part of a path. That includes dots, or ".." would go up.
func segment(text string) string { return strings.ReplaceAll(url.PathEscape(text), ".", "%2E") }
