package balance

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast"
)

// replica is a backend, and the service that it is asked to be.
type replica struct{ service, host string }

// replicaTransports holds a copy of the base transport for each replica reached
// over TLS, since net/http takes the name to verify only from the transport.
type replicaTransports struct {
	mu  sync.Mutex
	all map[replica]*http.Transport
}

func (t *replicaTransports) get(base *http.Transport, r replica) *http.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.all[r]; known != nil {
		return known
	}
	if t.all == nil || len(t.all) > 2*ballast.MaxActions { // most have left the pool by now
		for _, old := range t.all {
			old.CloseIdleConnections()
		}
		t.all = map[replica]*http.Transport{}
	}
	t.all[r] = r.transport(base)
	return t.all[r]
}

func (t *replicaTransports) closeIdle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, transport := range t.all {
		transport.CloseIdleConnections()
	}
}

// transport asks for the service's certificate, and accepts the replica's own too.
func (r replica) transport(base *http.Transport) *http.Transport {
	transport := base.Clone()
	if transport.TLSClientConfig == nil {
		transport.TLSClientConfig = new(tls.Config)
	}
	config := transport.TLSClientConfig
	if config.ServerName != "" {
		return base // the user has chosen the name
	}
	// A clone offers HTTP/2 if its original does, but may not have it switched on.
	transport.ForceAttemptHTTP2 = slices.Contains(config.NextProtos, "h2")
	config.ServerName = r.service
	if !config.InsecureSkipVerify {
		// crypto/tls checks one name only, so verifier does all the checks instead.
		config.VerifyConnection = r.verifier(config.Clone())
		config.InsecureSkipVerify, config.VerifyPeerCertificate = true, nil
	}
	return transport
}

// verifier checks a connection as config would, but for either of two names.
func (r replica) verifier(config *tls.Config) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) (err error) {
		leaf := state.PeerCertificates[0] // a client always has one
		options := x509.VerifyOptions{DNSName: r.host, Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		if r.service != "" && leaf.VerifyHostname(r.host) != nil {
			options.DNSName = r.service
		}
		if config.Time != nil {
			options.CurrentTime = config.Time()
		}
		raw := [][]byte{leaf.Raw}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
			raw = append(raw, certificate.Raw)
		}
		if state.VerifiedChains, err = leaf.Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		if config.VerifyPeerCertificate != nil {
			err = config.VerifyPeerCertificate(raw, state.VerifiedChains)
		}
		if err == nil && config.VerifyConnection != nil {
			err = config.VerifyConnection(state)
		}
		return err
	}
}
