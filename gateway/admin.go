package gateway

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// serveAdmin answers health checks and metrics. It starts last, so the gateway is ready once it answers.
func (g *gateway) serveAdmin(address string) error {
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--admin: %w", err)
	}

	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(g.metrics.registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case g.accepting.Err() != nil:
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
		case g.policies.Current().Outdated != nil:
			http.Error(w, "cannot follow the bundle; see the log", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(g.serving, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // returns only when closed
	return nil
}
