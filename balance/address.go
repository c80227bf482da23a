package balance

import (
	"cmp"
	"net/http"
	"net/netip"
	"strings"
)

// route returns a copy of the request that goes to the backend, and what should carry it.
func (t *Transport) route(request *http.Request, backend string) (*http.Request, http.RoundTripper) {
	sent, target := *request, *request.URL
	sent.URL, sent.Host = &target, cmp.Or(request.Host, target.Host)
	scheme, host, isURL := strings.Cut(backend, "://")
	if isURL {
		target.Scheme, backend = strings.ToLower(scheme), host
	}
	target.Host = strings.TrimSuffix(backend, "/")
	if _, err := netip.ParseAddr(target.Hostname()); isURL && err != nil {
		sent.Host = target.Host
		return &sent, t.base()
	}

	base, ok := t.base().(*http.Transport)
	if !ok {
		return &sent, t.base()
	}
	switch proxy := proxyScheme(base, &sent); {
	case target.Scheme == "http" && (proxy == "http" || proxy == "https"):
		sent.Host = target.Host // a forward proxy goes where Host says
	case target.Scheme == "https" && proxy != "https": // net/http would ask the proxy too for the service's name
		return &sent, t.replicas.get(base, replica{service: request.URL.Hostname(), host: target.Hostname()})
	}
	return &sent, base
}

// proxyScheme is empty for a request that goes directly.
func proxyScheme(base *http.Transport, request *http.Request) string {
	if base.Proxy == nil {
		return ""
	}
	proxy, err := base.Proxy(request)
	if err != nil || proxy == nil { // RoundTrip reports the error
		return ""
	}
	return proxy.Scheme
}

// redirectedAway reports whether a redirect has led the request to another host
// than the service that it first asked.
func redirectedAway(request *http.Request) bool {
	first := request
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	here := authority(request.URL.Scheme, request.URL.Host)
	return here != authority(first.URL.Scheme, first.URL.Host) && here != authority(first.URL.Scheme, first.Host)
}

// authority is a host and port in one spelling.
func authority(scheme, host string) string {
	usualPort := ":80"
	if scheme == "https" {
		usualPort = ":443"
	}
	return strings.TrimSuffix(strings.ToLower(host), usualPort)
}
