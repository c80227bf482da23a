package balance

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/ballast-bandits/ballast"
)

// Transport is an [http.RoundTripper] that sends each request to the backend
// that its Balancer picks. A backend's name is "host:port", or a URL such as
// "https://host:port" to set the scheme too. The Host header stays the
// request's own.
//
// A call lasts until its response's body has been read or closed. It has failed
// if the connection does, or if the status is 429 or 500 and above. Nothing is
// retried.
type Transport struct {
	Balancer *Balancer
	// Base makes the requests. By default it is [http.DefaultTransport].
	Base http.RoundTripper
	// Features, if set, describes a request to the Balancer.
	Features func(*http.Request) ballast.Features
}

var errStatus = errors.New("the backend answered with an error")

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var features ballast.Features
	if t.Features != nil {
		features = t.Features(request)
	}
	call, err := t.Balancer.Pick(features)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	base := t.Base
	if base == nil {
		base = http.DefaultTransport
	}
	response, err := base.RoundTrip(addressed(request, call.Backend))
	switch {
	case err != nil:
		call.Done(blame(request, err))
		return nil, fmt.Errorf("backend %s: %w", call.Backend, err)
	case response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests:
		call.Done(errStatus)
	case response.StatusCode == http.StatusSwitchingProtocols || response.Body == nil || response.Body == http.NoBody:
		call.Done(nil)
	default:
		response.Body = &body{response.Body, request, call}
	}
	response.Request = request
	return response, nil
}

// addressed returns a copy of the request that goes to the backend.
func addressed(request *http.Request, backend string) *http.Request {
	sent, target := *request, *request.URL
	if sent.URL = &target; sent.Host == "" {
		sent.Host = target.Host
	}
	if scheme, host, ok := strings.Cut(backend, "://"); ok {
		target.Scheme, backend = scheme, host
	}
	target.Host = strings.TrimSuffix(backend, "/")
	return &sent
}

// blame returns the context's error if the request was given up, since net/http
// may report the caller's own cause in its place.
func blame(request *http.Request, err error) error {
	if ended := request.Context().Err(); ended != nil {
		return ended
	}
	return err
}

// body ends a call when it has been read or closed.
type body struct {
	io.ReadCloser
	request *http.Request
	call    *Call
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.call.Done(nil)
	} else if err != nil {
		b.call.Done(blame(b.request, err))
	}
	return n, err
}

func (b *body) Close() error {
	b.call.Done(nil)
	return b.ReadCloser.Close()
}
