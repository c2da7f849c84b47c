package gateway

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"

	"sluice.local/terraform-provider-sluice/gateway/signin"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/setting"
)

const defaultListen = "127.0.0.1:9192"

// Settings are the SLUICE_GATEWAY_* settings.
var Settings = setting.Group{
	Name: "gateway",
	Settings: []setting.Setting{
		{Name: "listen", Help: "Address where clients bootstrap; broker N is served on its port + 1 + N. The default is " + defaultListen + "."},
		{Name: "admin", Help: "Address of /healthz, /readyz and /metrics. None by default."},
		{Name: "advertised_host", Help: "Host that clients are told to dial. By default, that of --listen."},
		{Name: "advertised_port", Help: "Port at which clients reach --listen, if a load balancer has another."},
		{Name: "first_broker_id", Help: "Broker id that gets the first port, where ids are large. The default is 0."},
		{Name: "sni_domain", Help: "Serve every broker on the one port, as broker-<id>.<domain>. Needs TLS."},
		{Name: "tls_cert_file", Help: "PEM certificate of the listener, with its chain."},
		{Name: "tls_key_file", Help: "PEM key of that certificate."},
		{Name: "tls_ca_file", Help: "PEM certificates that applications' client certificates are checked against."},
		{Name: "allow_plaintext", Help: "Listen without TLS on an address other than loopback.", Type: setting.Bool},
		{Name: "allow_anonymous", Help: "Relay clients that do not sign in, for a broker that takes them.", Type: setting.Bool},
		{Name: "oauth_issuers", Help: "Issuers of applications' tokens, each as <iss>=<JWKS URL>, separated by commas.", Type: setting.List},
		{Name: "oauth_audience", Help: "What the aud claim of an application's token must hold."},
		{Name: "keys_dir", Help: "Folder with a file per hash key. A key can also be in SLUICE_KEY_<NAME>."},
		{Name: "log_level", Help: "debug, info (the default), warn or error, and any <module>=<level>, separated by commas.", Type: setting.List},
	},
}

// Options are settings that have been checked.
type Options struct {
	ports          portMap
	admin          string
	tls            *tls.Config
	issuers        signin.Issuers
	allowAnonymous bool
	keysDir        string
	logs           logs

	kafka  kafka.Config
	bundle setting.Values
}

// ParseOptions checks the values of Settings, kafka.Settings and bundle.Settings. It makes no connection.
func ParseOptions(own, cluster, bundle setting.Values, log io.Writer) (o Options, err error) {
	o = Options{admin: own.Text("admin"), keysDir: own.Text("keys_dir"), bundle: bundle}
	if o.logs, err = parseLogs(own.List("log_level"), log); err != nil {
		return o, err
	}
	if o.tls, err = listenerTLS(own, o.logs.gateway); err != nil {
		return o, err
	}
	if o.ports, err = parsePorts(own, o.tls != nil); err != nil {
		return o, err
	}
	if o.issuers, err = parseIssuers(own); err != nil {
		return o, err
	}
	if o.allowAnonymous, err = own.Bool("allow_anonymous", false); err != nil {
		return o, err
	}
	if o.keysDir != "" {
		if _, err := os.ReadDir(o.keysDir); err != nil {
			return o, fmt.Errorf("--keys-dir must be a folder that the gateway can read: %w", err)
		}
	}
	o.kafka, err = kafka.ParseConfig(cluster)
	return o, err
}

func parseIssuers(values setting.Values) (signin.Issuers, error) {
	pairs, audience := values.List("oauth_issuers"), values.Text("oauth_audience")
	if (len(pairs) == 0) != (audience == "") {
		return nil, errors.New("--oauth-issuers and --oauth-audience need each other; without an audience, a token meant for any other service would sign in")
	}
	issuers := signin.Issuers{}
	for _, pair := range pairs {
		name, keysURL, _ := strings.Cut(pair, "=")
		keys, err := url.Parse(keysURL)
		if err != nil || name == "" || keys.Host == "" || keys.Scheme != "https" && (keys.Scheme != "http" || !net.ParseIP(keys.Hostname()).IsLoopback()) {
			return nil, fmt.Errorf("--oauth-issuers has %q; write <iss>=<JWKS URL>, with https unless the keys are on a loopback address", pair)
		}
		issuers[name] = signin.NewIssuer(name, keysURL, audience)
	}
	return issuers, nil
}
