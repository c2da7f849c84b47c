package gateway

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway/policy"
)

// caller is the kind of client, as a label.
type caller string

const (
	unknownCaller    caller = "unauthenticated"
	relayedCaller    caller = "relayed"
	subscriberCaller caller = "subscriber"
)

// metrics are labelled only by the table's APIs and by the kind of caller, so no client can add a series.
type metrics struct {
	registry      *prometheus.Registry
	connections   prometheus.Gauge
	failedSignIns prometheus.Counter
	series        map[seriesKey]func() *series // each is registered when it is first used
}

type seriesKey struct {
	api    kmsg.Key
	caller caller
}

type series struct {
	requests, bytesIn, bytesOut prometheus.Counter
	latency                     prometheus.Observer
}

func newMetrics(policies *policy.Follower) *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), series: map[seriesKey]func() *series{}}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("sluice_", m.registry))

	m.connections = add.NewGauge(prometheus.GaugeOpts{Name: "connections", Help: "Open client connections."})
	m.failedSignIns = add.NewCounter(prometheus.CounterOpts{Name: "failed_sign_ins_total", Help: "Refused SASL exchanges."})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "bundle_revision", Help: "The bundle in force: a topic's offset, or a file's time in milliseconds."},
		func() float64 { return float64(policies.Current().Revision) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "bundle_age_seconds", Help: "Time since the bundle in force was last seen to be the latest."},
		func() float64 { return policies.Age().Seconds() })

	labels := []string{"api", "caller"}
	requests := add.NewCounterVec(prometheus.CounterOpts{Name: "requests_total", Help: "Requests accepted from clients."}, labels)
	bytesIn := add.NewCounterVec(prometheus.CounterOpts{Name: "request_bytes_total", Help: "Bytes of those requests."}, labels)
	bytesOut := add.NewCounterVec(prometheus.CounterOpts{Name: "response_bytes_total", Help: "Bytes of the responses."}, labels)
	latency := add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "request_duration_seconds", Help: "Time from a request's arrival until its response is written.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
	}, labels)
	for api := range apis {
		for _, c := range []caller{unknownCaller, relayedCaller, subscriberCaller} {
			values := []string{api.Name(), string(c)}
			m.series[seriesKey{api, c}] = sync.OnceValue(func() *series {
				return &series{requests.WithLabelValues(values...), bytesIn.WithLabelValues(values...), bytesOut.WithLabelValues(values...), latency.WithLabelValues(values...)}
			})
		}
	}
	return m
}

// meter follows one request to its response.
type meter struct {
	series  *series
	arrival time.Time
}

func (m *metrics) received(api kmsg.Key, from caller, bytes int) meter {
	s := m.series[seriesKey{api, from}]()
	s.requests.Inc()
	s.bytesIn.Add(float64(bytes))
	return meter{s, time.Now()}
}

func (m meter) answered(bytes int) {
	m.series.bytesOut.Add(float64(bytes))
	m.series.latency.Observe(time.Since(m.arrival).Seconds())
}
