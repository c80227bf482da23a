package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Keys are bearer tokens. With none, every call is allowed. With any, a role
// whose key is empty is left to the admin key.
type Keys struct {
	API     string // decides and rewards
	Metrics string // reads only /metrics
	Read    string // reads settings, logs, models and metrics
	Admin   string // does everything
}

// None reports whether no key is set.
func (k Keys) None() bool { return k == Keys{} }

// role is the job that a route belongs to.
type role int

const (
	adminRole role = iota // first, so that a route that names no role is closed
	apiRole
	readRole
	metricsRole
	anyone
)

// covers reports whether a key for r also opens the routes of another role.
func (r role) covers(other role) bool {
	return r == other || r == adminRole || r == readRole && other == metricsRole
}

// String names the keys that have the role.
func (r role) String() string {
	return [...]string{
		adminRole:   "BALLAST_ADMIN_KEY",
		apiRole:     "BALLAST_API_KEY or BALLAST_ADMIN_KEY",
		readRole:    "BALLAST_READ_KEY or BALLAST_ADMIN_KEY",
		metricsRole: "BALLAST_METRICS_KEY, BALLAST_READ_KEY or BALLAST_ADMIN_KEY",
		anyone:      "no key",
	}[r]
}

// guard decides who may call.
type guard struct {
	digests map[role][sha256.Size]byte // compared in place of keys, to hide their lengths
	anyHost bool
	origins http.CrossOriginProtection
}

func newGuard(options Options) *guard {
	g := &guard{digests: map[role][sha256.Size]byte{}, anyHost: options.AnyHost}
	keys := options.Keys
	for has, key := range map[role]string{apiRole: keys.API, metricsRole: keys.Metrics, readRole: keys.Read, adminRole: keys.Admin} {
		if key != "" {
			g.digests[has] = sha256.Sum256([]byte(key))
		}
	}
	return g
}

// admit returns why a request with this key may not act in a role, if so.
func (g *guard) admit(r *http.Request, needs role, key string) error {
	if len(g.digests) == 0 {
		return g.admitKeyless(r)
	}
	given, known := sha256.Sum256([]byte(key)), false
	for has, digest := range g.digests {
		if subtle.ConstantTimeCompare(given[:], digest[:]) == 1 {
			if has.covers(needs) {
				return nil
			}
			known = true
		}
	}
	switch {
	case known:
		return newProblem(http.StatusForbidden, "forbidden", "this key has another job: the route needs %v", needs)
	case key == "":
		return newProblem(http.StatusUnauthorized, "unauthorized", `the route needs %v: send "Authorization: Bearer KEY"`, needs)
	}
	return newProblem(http.StatusUnauthorized, "unauthorized", "the key is not one of this server's")
}

// admitKeyless keeps out web pages, which can reach a port on loopback.
func (g *guard) admitKeyless(r *http.Request) error {
	if g.origins.Check(r) != nil {
		return newProblem(http.StatusForbidden, "cross_origin", "a server without keys takes no calls from a page on another origin")
	}
	if !g.anyHost && !isLocalHost(r.Host) {
		return newProblem(http.StatusForbidden, "unknown_host",
			"a server without keys answers only to localhost or an IP address, not to %.100q: set keys, or pass --allow-no-keys", r.Host)
	}
	return nil
}

// isLocalHost reports whether no one else's DNS could have led to this host.
func isLocalHost(hostAndPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
	_, err := netip.ParseAddr(host)
	return err == nil || host == "localhost"
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
