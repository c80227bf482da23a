package server

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const decideLine = "POST " + shopPath + "/decisions"

// stall starts chunked uploads that stop after some bytes, and waits until the
// server has read those.
func (r rig) stall(count, bytes int) (conns []net.Conn) {
	served := httptest.NewServer(r.server)
	r.Cleanup(served.Close)
	for range count {
		conn, err := net.Dial("tcp", served.Listener.Addr().String())
		if err != nil {
			r.Fatal(err)
		}
		r.Cleanup(func() { _ = conn.Close() })
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", decideLine, bytes, strings.Repeat(" ", bytes))
		conns = append(conns, conn)
	}
	room := &r.server.bodies
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		room.mu.Lock()
		read := room.arriving.Len() == min(count, maxArriving) && (bytes <= smallBody || room.held >= int64(count*bytes))
		room.mu.Unlock()
		if read {
			return conns
		} else if time.Since(start) > time.Minute {
			r.Fatal("the uploads were not read")
		}
	}
}

// timedOut waits until the server has given up on one of the uploads.
func (r rig) timedOut(conns []net.Conn) {
	r.Helper()
	statuses := make(chan int, len(conns))
	for _, conn := range conns {
		go func() {
			if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
				_ = response.Body.Close()
				statuses <- response.StatusCode
			}
		}()
	}
	if status := <-statuses; status != http.StatusRequestTimeout {
		r.Errorf("a stalled upload got %d", status)
	}
}

func TestStalledUploadsHoldOnlyWhatTheyHaveSent(t *testing.T) {
	r := newRig(t, Options{})
	r.stall(32, 36<<10)
	r.call("200", decideLine, twoActions+strings.Repeat(" ", maxRequest/2))
	if calls := r.server.calls.held.Load(); calls != 0 {
		t.Errorf("they hold %d calls", calls)
	}
}

func TestStalledUploadsGiveWay(t *testing.T) {
	t.Run("when they have all the bytes", func(t *testing.T) {
		r := newRig(t, Options{})
		r.server.bodies.limit = 256 << 10
		conns := r.stall(4, 60<<10)
		time.Sleep(stallTime + 100*time.Millisecond)
		r.call("200", decideLine, twoActions+strings.Repeat(" ", 30<<10))
		r.timedOut(conns)
	})
	t.Run("when there are too many", func(t *testing.T) {
		r := newRig(t, Options{})
		conns := r.stall(maxArriving, 10)
		r.call("200", decideLine, twoActions)
		r.call("200", "GET /metrics", "")
		r.timedOut(conns)
	})
}

func TestASmallBodyIsAdmittedByWhatItExpandsTo(t *testing.T) {
	r := newRig(t, Options{})
	dear := `{"actions":["a"],"context":{"` + strings.Repeat("k", 4000) + `":[` + strings.Repeat("1,", 2000) + `1]}}`
	release, err := r.server.large.admit(t.Context(), 1<<40)
	if err != nil {
		t.Fatal(err)
	}
	r.call("429 overloaded", decideLine, dear)
	r.call("200", decideLine, twoActions)
	r.call("400 invalid_request", decideLine, strings.Replace(dear, "kkk", strings.Repeat("k", 400_000), 1))
	release()
	r.call("200", decideLine, dear)
}

func TestAModelMustFitInMemory(t *testing.T) {
	r := newRig(t, Options{Memory: 120 << 20})
	r.call("413 too_large", "PUT "+shopPath+"/model", "", "Content-Length", fmt.Sprint(21<<20))
}
