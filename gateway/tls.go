package gateway

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/internal/tlsconfig"
)

const reloadInterval = time.Second

// listenerTLS returns nil if no certificate is configured. The files are read
// again as clients arrive, so a renewed certificate needs no restart.
func listenerTLS(values setting.Values, log *slog.Logger) (*tls.Config, error) {
	hasCertificate := values.Text("tls_cert_file") != ""
	if hasCertificate != (values.Text("tls_key_file") != "") || !hasCertificate && values.Text("tls_ca_file") != "" {
		return nil, fmt.Errorf("TLS needs both %s and %s", values.Label("tls_cert_file"), values.Label("tls_key_file"))
	}
	if !hasCertificate {
		return nil, nil
	}
	current, err := tlsconfig.Server(values)
	if err != nil {
		return nil, err
	}

	var mu sync.Mutex
	loadedAt := time.Now()
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loadedAt) > reloadInterval {
			loadedAt = time.Now()
			if renewed, err := tlsconfig.Server(values); err != nil {
				log.Error("the TLS files cannot be reloaded, so the last good ones stay in use", "error", err)
			} else {
				current = renewed
			}
		}
		return current, nil
	}}, nil
}

// startTLS secures the socket, and learns from the handshake which broker is meant, and who is calling.
func (s *session) startTLS() error {
	if s.tls == nil {
		return nil
	}
	secured := tls.Server(s.socket, s.tls)
	if err := secured.HandshakeContext(s.ctx); err != nil {
		return err
	}
	state := secured.ConnectionState()
	if len(state.VerifiedChains) > 0 {
		s.certificate = state.VerifiedChains[0][0]
	}
	if id, named := s.brokers.ports.brokerNamed(state.ServerName); named {
		s.node = id
	}
	s.socket = secured
	return nil
}
