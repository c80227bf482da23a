package balance

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// exchange follows one HTTP call to its end, and works out whose fault a failure is.
type exchange struct {
	request  *http.Request
	call     *Call
	classify func(*http.Response) error

	// callersTurn is set while only the caller can be at fault: until net/http
	// has accepted the request, while it waits for the caller's body, and for
	// good once that body has failed.
	callersTurn atomic.Bool
}

// watch returns the request with its progress reported to the exchange.
func (e *exchange) watch(sent *http.Request, base http.RoundTripper) *http.Request {
	if _, traces := base.(*http.Transport); traces && (sent.URL.Scheme == "http" || sent.URL.Scheme == "https") {
		e.callersTurn.Store(true)
		accepted := &httptrace.ClientTrace{
			GetConn: func(string) { e.callersTurn.Store(false) },
			GotConn: func(httptrace.GotConnInfo) { e.callersTurn.Store(false) }, // HTTP/2 may skip GetConn
		}
		sent = sent.WithContext(httptrace.WithClientTrace(sent.Context(), accepted))
	}
	if sent.Body == nil || sent.Body == http.NoBody {
		return sent
	}
	sent.Body = &upload{ReadCloser: sent.Body, exchange: e}
	if again := sent.GetBody; again != nil {
		sent.GetBody = func() (io.ReadCloser, error) {
			body, err := again()
			if err != nil {
				e.callersTurn.Store(true)
				return nil, err
			}
			return &upload{ReadCloser: body, exchange: e}, nil
		}
	}
	return sent
}

// blame returns what the balancer should hear of an error.
func (e *exchange) blame(err error) error {
	if e.callersTurn.Load() {
		return errCallersFault
	}
	// net/http may report the caller's own cause in place of the context's error.
	if ended := e.request.Context().Err(); ended != nil {
		return ended
	}
	return err
}

// receive ends the call, or arranges for the response's body to.
func (e *exchange) receive(response *http.Response) {
	verdict := e.classify(response)
	failed := verdict != nil && !errors.As(verdict, new(Answer))
	if failed || response.StatusCode == http.StatusSwitchingProtocols || response.Body == nil || response.Body == http.NoBody {
		e.call.Done(verdict)
		return
	}
	response.Body = &download{response.Body, e, response, verdict}
}

// upload is the caller's body, whose delays and faults are not the backend's.
type upload struct {
	io.ReadCloser
	*exchange
	length int64
}

func (u *upload) Read(p []byte) (int, error) {
	u.callersTurn.Store(true)
	u.call.pause(true)
	n, err := u.ReadCloser.Read(p)
	u.call.pause(false)
	u.length += int64(n)
	ended, stated := errors.Is(err, io.EOF), u.request.ContentLength
	wrongLength := stated > 0 && (u.length > stated || ended && u.length < stated)
	u.callersTurn.Store(wrongLength || err != nil && !ended)
	return n, err
}

// download is the backend's body, which ends the call when it is read or closed.
type download struct {
	io.ReadCloser
	*exchange
	response *http.Response
	verdict  error // on the headers
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	switch {
	case err == nil:
	case !errors.Is(err, io.EOF):
		d.call.Done(d.blame(err))
	case len(d.response.Trailer) > 0:
		d.call.Done(d.classify(d.response))
	default:
		d.call.Done(d.verdict)
	}
	return n, err
}

func (d *download) Close() error {
	d.call.Done(d.verdict)
	return d.ReadCloser.Close()
}
