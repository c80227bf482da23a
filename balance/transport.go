package balance

import (
	"cmp"
	"context"
	"errors"

	"net/http"
	"strconv"

	"github.com/ballast-bandits/ballast"
)

// Transport is an [http.RoundTripper] that sends each request to the backend
// that its Balancer picks. A redirect to another host goes to that host.
//
// A backend such as "10.0.0.1:8080", "replica-1:8080" or "https://10.0.0.1" is a
// replica of the service that the request names. It gets the request's Host
// header, and its certificate may be for the service or for itself. A URL with a
// name in it, such as "https://fallback.example.com", is a site of its own, with
// its own Host and certificate.
//
// A call lasts until its response's body has been read or closed. Nothing is
// retried, and errors come back as Base gave them.
type Transport struct {
	Balancer *Balancer
	// Base makes the requests. By default it is [http.DefaultTransport]. Only an
	// [*http.Transport] shows its proxy and its TLS settings, so put any
	// middleware around this Transport and not beneath it.
	Base http.RoundTripper
	// Features, if set, describes a request to the Balancer.
	Features func(*http.Request) ballast.Features
	// Classify returns what [Call.Done] should hear of a response: nil, an
	// [Answer] or a failure. It must not read the body. It is asked again if
	// trailers follow. By default it is the function [Classify].
	Classify func(*http.Response) error

	replicas replicaTransports
}

var errStatus = errors.New("the backend answered with an error")

// Classify takes status 429, or 500 and above, for a failure, and likewise gRPC's
// RESOURCE_EXHAUSTED and UNAVAILABLE. Any other status from 300 up, and any other
// gRPC error, is an [Answer].
func Classify(response *http.Response) error {
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
		return errStatus
	case status >= http.StatusMultipleChoices:
		return Answer(strconv.Itoa(status))
	}
	switch code := cmp.Or(response.Trailer.Get("Grpc-Status"), response.Header.Get("Grpc-Status")); code {
	case "", "0":
		return nil
	case "8", "14":
		return errStatus
	default:
		return Answer("gRPC " + code)
	}
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if redirectedAway(request) {
		return t.base().RoundTrip(request)
	}
	call, err := t.pick(request)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	e := &exchange{request: request, call: call, classify: t.Classify}
	if e.classify == nil {
		e.classify = Classify
	}
	sent, base := t.route(request, call.Backend)
	response, err := base.RoundTrip(e.watch(sent, base))
	if err != nil {
		call.Done(e.blame(err))
		return nil, err
	}
	response.Request = request
	e.receive(response)
	return response, nil
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (t *Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base()}).CloseIdleConnections()
	t.replicas.closeIdle()
}

func (t *Transport) base() http.RoundTripper {
	if t.Base == nil {
		return http.DefaultTransport
	}
	return t.Base
}

func (t *Transport) pick(request *http.Request) (*Call, error) {
	if err := context.Cause(request.Context()); err != nil {
		return nil, err
	}
	var features ballast.Features
	if t.Features != nil {
		features = t.Features(request)
	}
	return t.Balancer.Pick(features)
}
