package e2e

import (
	"bufio"
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

const (
	connections = 64
	slicesOfRun = 10
)

// workload is a way to use the service. All have 10 actions and 20 features.
type workload struct {
	name     string
	settings string
	ownIDs   bool // random ones, which land all over the index
	rewards  bool // one for each decision
}

var workloads = []workload{
	{name: "decide", settings: `{"default_reward":0,"reward_window":"7d"}`},
	{name: "own-ids", settings: `{"default_reward":0,"reward_window":"7d"}`, ownIDs: true},
	{name: "expire", settings: `{"default_reward":0,"reward_window":"1s"}`},
	{name: "reward", settings: `{"default_reward":0,"finish":"reward"}`, rewards: true},
}

// BenchmarkLoad makes b.N durable decisions over loopback. Between its slices
// it times an empty handler and bare inserts, so that all three meet the same
// noise. The load comes from this process too. Give it a size:
//
//	go test ./internal/server/e2e -run '^$' -bench Load/sqlite/decide -benchtime 1000000x
func BenchmarkLoad(b *testing.B) {
	for _, db := range []struct {
		name     string
		location func(testing.TB) string
	}{{"sqlite", storetest.SQLite}, {"postgres", storetest.Postgres}} {
		for _, w := range workloads {
			b.Run(db.name+"/"+w.name, func(b *testing.B) { benchmarkLoad(b, db.location, w) })
		}
	}
}

func benchmarkLoad(b *testing.B, newDatabase func(testing.TB) string, w workload) {
	perSlice := b.N / slicesOfRun
	if perSlice < connections {
		return
	}
	location := newDatabase(b)
	svc, err := service.Start(b.Context(), storetest.Open(b, location), service.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer svc.Close()
	served := httptest.NewUnstartedServer(nil)
	go func() { _ = server.New(svc, server.Options{}).Serve(b.Context(), served.Listener, nil) }()
	api := api{b, "http://" + served.Listener.Addr().String()}
	empty := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer empty.Close()

	offers := loadOffers()
	api.must(http.MethodPut, shop, w.settings, nil)
	api.must(http.MethodPost, shop+"/outcomes", history(offers), nil)
	api.status()
	insert := bareInserter(b, newDatabase(b), offers[0])

	var decisions, nothing, inserts tally
	latencies := make([]float32, b.N)
	clear(latencies) // so that its pages count from the start
	var memory []float64
	for slice := range slicesOfRun {
		nothing.time(api, perSlice, func() { drive(b, empty.Listener.Addr(), offers, workload{}, make([]float32, perSlice)) })
		inserts.time(api, perSlice/connections*connections, func() { insert(perSlice / connections) })
		decisions.time(api, perSlice, func() {
			drive(b, served.Listener.Addr(), offers, w, latencies[slice*perSlice:][:perSlice])
			for api.status().Lag > 0 { // learning is part of the work
				time.Sleep(time.Millisecond)
			}
		})
		memory = append(memory, api.metric("process_resident_memory_bytes")/(1<<20))
	}
	if made := api.status().Decisions - int64(len(offers)); made != int64(decisions.count) {
		b.Fatalf("%d decisions are stored, of %d", made, decisions.count)
	}
	latencies = latencies[:decisions.count]
	slices.Sort(latencies)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(decisions.rate(), "decisions/s")
	b.ReportMetric(nothing.rate(), "empty/s")
	b.ReportMetric(inserts.rate(), "inserts/s")
	b.ReportMetric(100*decisions.rate()/nothing.rate(), "%-of-empty")
	b.ReportMetric(100*nothing.cpu/decisions.cpu, "%-by-cpu")
	b.ReportMetric(1e6*decisions.cpu/float64(decisions.count), "cpu-µs")
	b.ReportMetric(float64(latencies[len(latencies)/2]), "p50-ms")
	b.ReportMetric(float64(latencies[len(latencies)*99/100]), "p99-ms")
	if file, err := os.Stat(location); err == nil {
		b.ReportMetric(float64(file.Size())/float64(decisions.count+len(offers)), "disk-B")
	}
	b.Logf("resident MiB after each tenth: %.0f", memory)
}

type tally struct {
	count        int
	seconds, cpu float64
}

func (t *tally) time(api api, count int, work func()) {
	cpu, start := api.metric("process_cpu_seconds_total"), time.Now()
	work()
	t.seconds += time.Since(start).Seconds()
	t.cpu += api.metric("process_cpu_seconds_total") - cpu
	t.count += count
}

func (t *tally) rate() float64 { return float64(t.count) / t.seconds }

// loadOffers returns the members of requests with 15 numbers, 5 categories and
// 10 actions.
func loadOffers() []string {
	random := rand.New(rand.NewPCG(1, 1))
	offers := make([]string, 4096)
	for i := range offers {
		var features, actions []string
		for f := range 15 {
			features = append(features, fmt.Sprintf(`"number%d":%.4f`, f, random.NormFloat64()))
		}
		for f := range 5 {
			features = append(features, fmt.Sprintf(`"category%d":"value%d"`, f, random.IntN(5)))
		}
		for a := range 10 {
			actions = append(actions, fmt.Sprintf(`{"id":"action%d"}`, a))
		}
		offers[i] = fmt.Sprintf(`"context":{%s},"actions":[%s]`, strings.Join(features, ","), strings.Join(actions, ","))
	}
	return offers
}

// history gives the model something to know, so that scoring has its real cost.
func history(offers []string) string {
	random := rand.New(rand.NewPCG(2, 2))
	var lines strings.Builder
	for _, offer := range offers {
		fmt.Fprintf(&lines, "{%s,\"chosen\":%d,\"reward\":%g}\n", offer, random.IntN(10), random.ExpFloat64())
	}
	return lines.String()
}

// drive makes one decision for each element of latencies, which it fills with
// milliseconds. It writes to sockets itself: net/http's client costs more than
// an empty handler does, which would flatter the ratio.
func drive(b *testing.B, address net.Addr, offers []string, w workload, latencies []float32) {
	var next atomic.Int64
	var group errgroup.Group
	for range connections {
		group.Go(func() error {
			conn, err := net.Dial("tcp", address.String())
			if err != nil {
				return err
			}
			defer conn.Close()
			c := leanClient{conn: conn, reader: bufio.NewReader(conn)}
			for i := int(next.Add(1) - 1); i < len(latencies) && err == nil; i = int(next.Add(1) - 1) {
				open := "{"
				if w.ownIDs {
					open = fmt.Sprintf(`{"id":"%016x%016x",`, rand.Uint64(), rand.Uint64())
				}
				start := time.Now()
				err = c.post(shop+"/decisions", open, offers[i%len(offers)])
				latencies[i] = float32(time.Since(start).Seconds() * 1000)
				if w.rewards && err == nil {
					id := bytes.SplitN(c.answer.Bytes(), []byte(`"`), 5)[3]
					err = c.post(shop+"/decisions/"+string(id)+"/rewards", `{"value":`, fmt.Sprint(rand.ExpFloat64()))
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}

type leanClient struct {
	conn    net.Conn
	reader  *bufio.Reader
	request []byte
	answer  bytes.Buffer
}

func (c *leanClient) post(path, open, rest string) error {
	c.request = fmt.Appendf(c.request[:0], "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s%s}",
		path, len(open)+len(rest)+1, open, rest)
	if _, err := c.conn.Write(c.request); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.answer.Reset()
	if _, err := io.Copy(&c.answer, response.Body); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return fmt.Errorf("%s: %s", response.Status, &c.answer)
}

// bareInserter returns a function that commits groups of rows, one row for each
// connection, to a table with no index: what the disk and the driver allow.
func bareInserter(b *testing.B, location, row string) func(groups int) {
	driver := "pgx"
	if !strings.HasPrefix(location, "postgres:") {
		driver, location = "sqlite", location+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	}
	db, err := sql.Open(driver, location)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	if _, err := db.Exec(`CREATE TABLE bare (body TEXT)`); err != nil {
		b.Fatal(err)
	}
	return func(groups int) {
		for range groups {
			if _, err := db.Exec(`INSERT INTO bare VALUES ($1)`+strings.Repeat(`, ($1)`, connections-1), row); err != nil {
				b.Fatal(err)
			}
		}
	}
}
