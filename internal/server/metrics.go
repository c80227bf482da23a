package server

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ballast-bandits/ballast/internal/server/dashboard"
	"github.com/ballast-bandits/ballast/internal/service"
)

type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(svc *service.Service) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "ballast_http_requests_total", Help: "Requests that this replica has answered.",
		}, []string{"route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ballast_http_request_duration_seconds", Help: "The time to answer.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
		}, []string{"route"}),
	}
	m.registry.MustRegister(m.requests, m.durations, banditCollector{svc},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	count := func(name, help string, value func(service.Troubles) int64) {
		m.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "ballast_" + name + "_total", Help: help},
			func() float64 { return float64(value(svc.Troubles())) }))
	}
	count("panics", "Faults of the server's own.", func(t service.Troubles) int64 { return t.Panics })
	count("rewinds", "Models that were rebuilt because their log had gone back.", func(t service.Troubles) int64 { return t.Rewinds })
	count("bad_snapshots", "Snapshots that did not load when they were read back.", func(t service.Troubles) int64 { return t.BadSnapshots })
	return m
}

func (m *metrics) observer(pattern string) func(status int, took time.Duration) {
	return func(status int, took time.Duration) {
		m.requests.WithLabelValues(pattern, strconv.Itoa(status)).Inc()
		m.durations.WithLabelValues(pattern).Observe(took.Seconds())
	}
}

func (m *metrics) serve(c *call) error {
	promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}).ServeHTTP(c, c.request)
	return nil
}

type banditMetric struct {
	desc  *prometheus.Desc
	kind  prometheus.ValueType
	value func(*service.Status) int64
}

func counter(name, help string, value func(*service.Status) int64) banditMetric {
	return banditMetric{prometheus.NewDesc("ballast_"+name+"_total", help, []string{"bandit"}, nil), prometheus.CounterValue, value}
}

func gauge(name, help string, value func(*service.Status) int64) banditMetric {
	return banditMetric{prometheus.NewDesc("ballast_"+name, help, []string{"bandit"}, nil), prometheus.GaugeValue, value}
}

var (
	databaseUp = prometheus.NewDesc("ballast_database_up", "Whether the database answered this scrape, and takes writes.", nil, nil)
	modelBytes = prometheus.NewDesc("ballast_model_bytes", "About how much memory the model holds.", []string{"bandit"}, nil)

	guardrailBroken = prometheus.NewDesc("ballast_guardrail_broken", "Whether the running holdout shows that a guardrail is broken.", []string{"bandit", "guardrail"}, nil)
	limitUsed       = prometheus.NewDesc("ballast_limit_used", "How often a limited action has been given in its period.", []string{"bandit", "action"}, nil)
	limitLeft       = prometheus.NewDesc("ballast_limit_left", "What is left of an action's count in its period.", []string{"bandit", "action"}, nil)

	banditMetrics = []banditMetric{
		counter("decisions", "Decisions made, and outcomes imported.", func(s *service.Status) int64 { return s.Decisions }),
		counter("rewards", "Rewards accepted.", func(s *service.Status) int64 { return s.Rewards }),
		counter("late_rewards", "Rewards that came after the window, and were only logged.", func(s *service.Status) int64 { return s.Late }),
		counter("unknown_rewards", "Rewards that named no known decision.", func(s *service.Status) int64 { return s.Unknown }),
		counter("defaulted", "Decisions that got the default reward.", func(s *service.Status) int64 { return s.Defaulted }),
		counter("dropped", "Decisions that finished with no reward.", func(s *service.Status) int64 { return s.Dropped }),
		counter("learned", "Outcomes that this replica has learned, undone or not.", func(s *service.Status) int64 { return s.Learned + s.Undone }),
		counter("corrections", "Late rewards that were learned.", func(s *service.Status) int64 { return s.Corrections }),
		counter("ignored_rewards", "Further rewards where only the first counts.", func(s *service.Status) int64 { return s.Ignored }),
		counter("no_baseline", "Decisions that had no holdout, since the baseline was not on offer.", func(s *service.Status) int64 { return s.NoBaseline }),
		gauge("lost_entries", "Entries that this replica's model lacks, since a stored one was damaged.", func(s *service.Status) int64 { return s.Lost }),
		counter("rejected", "Outcomes that the policy would not learn.", func(s *service.Status) int64 { return s.Rejected }),
		counter("unseen_features", "Features that a warm-started model had not met.", func(s *service.Status) int64 { return s.UnseenFeatures }),
		gauge("pending", "Decisions that wait for their window to close.", func(s *service.Status) int64 { return s.Pending }),
		gauge("model_version", "The last entry that changed this replica's model.", func(s *service.Status) int64 { return s.ModelVersion }),
		gauge("log_lag", "Entries that this replica has yet to fold.", func(s *service.Status) int64 { return s.Lag }),
	}
)

// banditCollector reads the bandits' counts from the database at each scrape.
type banditCollector struct{ service *service.Service }

func (banditCollector) Describe(out chan<- *prometheus.Desc) {
	out <- databaseUp
	out <- modelBytes
	out <- guardrailBroken
	out <- limitUsed
	out <- limitLeft
	for _, metric := range banditMetrics {
		out <- metric.desc
	}
}

func (c banditCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	all, err := c.service.List(ctx)
	up := 1.0
	if err != nil || c.service.Healthy(ctx) != nil {
		up = 0
	}
	out <- prometheus.MustNewConstMetric(databaseUp, prometheus.GaugeValue, up)
	for i := range all {
		out <- prometheus.MustNewConstMetric(modelBytes, prometheus.GaugeValue, float64(c.service.ModelBytes(all[i].Name)), all[i].Name)
		for _, metric := range banditMetrics {
			out <- prometheus.MustNewConstMetric(metric.desc, metric.kind, float64(metric.value(&all[i])), all[i].Name)
		}
		for action, usage := range all[i].Usage {
			out <- prometheus.MustNewConstMetric(limitUsed, prometheus.GaugeValue, float64(usage.Used), all[i].Name, action)
			if usage.Left != nil {
				out <- prometheus.MustNewConstMetric(limitLeft, prometheus.GaugeValue, float64(*usage.Left), all[i].Name, action)
			}
		}
		for _, guard := range dashboard.Guards(c.service, &all[i]) {
			broken := 0.0
			if guard.Broken() {
				broken = 1
			}
			out <- prometheus.MustNewConstMetric(guardrailBroken, prometheus.GaugeValue, broken, all[i].Name, guard.String())
		}
	}
}
