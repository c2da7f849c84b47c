// Package kafka connects the provider and the gateway to a cluster.
//
// Connect gives a franz-go client. Conn is a single connection to one broker,
// for callers that must decide what travels on which socket.
package kafka

import (
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"

	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/internal/tlsconfig"
)

// Settings are the SLUICE_KAFKA_* settings.
var Settings = setting.Group{
	Name: "kafka",
	Help: "The connection to Kafka.",
	Settings: slices.Concat([]setting.Setting{
		{Name: "bootstrap_servers", Help: "Brokers as host:port, in a list or separated by commas.", Type: setting.List},
		{Name: "tls", Help: "Connect with TLS. True unless set to false.", Type: setting.Bool},
	}, tlsconfig.Settings, saslSettings),
}

// Config says how to reach a cluster and who to sign in as.
type Config struct {
	BootstrapServers []string
	TLS              *tls.Config    // nil for plaintext
	SASL             sasl.Mechanism // nil for no sign-in
	// Username is the SASL user, where the mechanism has one.
	Username string
}

// ParseConfig checks the settings. It makes no connection.
func ParseConfig(values setting.Values) (Config, error) {
	config := Config{BootstrapServers: values.List("bootstrap_servers"), Username: values.Text("sasl_username")}
	if len(config.BootstrapServers) == 0 {
		return Config{}, fmt.Errorf("no Kafka brokers are configured: set %s", values.Label("bootstrap_servers"))
	}
	for _, server := range config.BootstrapServers {
		if strings.Contains(server, "@") {
			return Config{}, fmt.Errorf("%s holds credentials; move them to kafka.sasl_username and sasl_password, which are kept secret", values.Label("bootstrap_servers"))
		}
		if !isHostPort(server) {
			return Config{}, fmt.Errorf("%s has %q; write each broker as host:port, without a scheme", values.Label("bootstrap_servers"), server)
		}
	}

	var err error
	if config.TLS, err = parseTLS(values); err != nil {
		return Config{}, err
	}
	if config.SASL, err = parseSASL(values); err != nil {
		return Config{}, err
	}
	return config, nil
}

// WithoutIdentity keeps the addresses and the trust, and drops the account and
// the client certificate.
func (c Config) WithoutIdentity() Config {
	anonymous := Config{BootstrapServers: c.BootstrapServers}
	if c.TLS != nil {
		anonymous.TLS = c.TLS.Clone()
		anonymous.TLS.Certificates = nil
	}
	return anonymous
}

func parseTLS(values setting.Values) (*tls.Config, error) {
	enabled, err := values.Bool("tls", true)
	if err != nil {
		return nil, err
	}
	if enabled {
		return tlsconfig.Client(values)
	}
	if name := values.FirstSet(tlsconfig.Settings); name != "" {
		return nil, fmt.Errorf("%s is set, but %s is false; remove one of them", values.Label(name), values.Label("tls"))
	}
	return nil, nil
}

func isHostPort(address string) bool {
	host, port, splitErr := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return splitErr == nil && portErr == nil && host != ""
}
