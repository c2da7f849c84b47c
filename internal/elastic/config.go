// Package elastic manages tenants' indices on Elasticsearch and OpenSearch.
package elastic

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"

	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/internal/tlsconfig"
)

const (
	connectTimeout = 5 * time.Second
	// The server itself waits 30 s for its master, and as long again for a new index's shards.
	responseTimeout = 70 * time.Second
	retryPause      = 100 * time.Millisecond
)

// Settings are the SLUICE_ELASTICSEARCH_* settings.
var Settings = setting.Group{
	Name: "elasticsearch",
	Help: "The connection to Elasticsearch or OpenSearch. Without it, tenants have no index.",
	Settings: slices.Concat([]setting.Setting{
		{Name: "addresses", Help: "URLs of the nodes, in a list or separated by commas.", Type: setting.List},
		{Name: "username", Help: "User name for basic auth."},
		{Name: "password", Help: "Password for basic auth.", Secret: true},
		{Name: "api_key", Help: "API key, in its encoded form, instead of a user name and password.", Secret: true},
	}, tlsconfig.Settings),
}

// ErrNotConfigured means that none of the settings is set.
var ErrNotConfigured = errors.New("no Elasticsearch is configured: set elasticsearch.addresses (SLUICE_ELASTICSEARCH_ADDRESSES)")

// NewClient checks the settings. It makes no connection.
func NewClient(values setting.Values) (*Client, error) {
	addresses, err := parseAddresses(values)
	if err != nil {
		return nil, err
	}
	signIn, err := parseSignIn(values)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := tlsconfig.Client(values)
	if err != nil {
		return nil, err
	}
	// The plain transport has no default address, and no product check to turn OpenSearch away.
	transport, err := elastictransport.NewClient(
		signIn,
		elastictransport.WithURLs(addresses...),
		elastictransport.WithTransport(&http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig:       tlsConfig,
			TLSHandshakeTimeout:   connectTimeout,
			ResponseHeaderTimeout: responseTimeout,
			MaxIdleConnsPerHost:   16,
		}),
		elastictransport.WithRetry(len(addresses)+1, http.StatusTooManyRequests),
		elastictransport.WithRetryOnError(safeToRepeat),
		elastictransport.WithRetryBackoff(func(attempt int) time.Duration { return time.Duration(attempt) * retryPause }),
	)
	return &Client{transport: transport}, err
}

// safeToRepeat refuses a write that may have arrived: a second delete could
// meet an index that a producer has just recreated.
func safeToRepeat(request *http.Request, err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return request.Method == http.MethodGet || ok && op.Op == "dial"
}

func parseAddresses(values setting.Values) ([]*url.URL, error) {
	var addresses []*url.URL
	for i, text := range values.List("addresses") {
		// The text is left out of the errors, since it may hold a password.
		address, err := url.Parse(text)
		switch {
		case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || address.RawQuery+address.Fragment != "":
			return nil, fmt.Errorf("address %d of %s is not a URL like https://host:9200", i+1, values.Label("addresses"))
		case address.User != nil:
			return nil, fmt.Errorf("address %d of %s holds credentials; move them to elasticsearch.username and password, which are kept secret", i+1, values.Label("addresses"))
		}
		if name := values.FirstSet(tlsconfig.Settings); name != "" && address.Scheme == "http" {
			return nil, fmt.Errorf("%s is set, but %s does not use TLS; write https://, or remove the setting", values.Label(name), address)
		}
		address.Path = strings.TrimRight(address.Path, "/")
		addresses = append(addresses, address)
	}
	if len(addresses) > 0 {
		return addresses, nil
	}
	if name := values.FirstSet(Settings.Settings); name != "" {
		return nil, fmt.Errorf("%s is set, but %s has no address; set both or neither", values.Label(name), values.Label("addresses"))
	}
	return nil, ErrNotConfigured
}

func parseSignIn(values setting.Values) (elastictransport.Option, error) {
	username, password, apiKey := values.Text("username"), values.Text("password"), values.Text("api_key")
	useKey := apiKey != ""
	if useKey && username+password != "" {
		if values.Explicit("api_key") == (values.Explicit("username") || values.Explicit("password")) {
			return elastictransport.Option{}, fmt.Errorf("set either %s, or %s and its password", values.Label("api_key"), values.Label("username"))
		}
		useKey = values.Explicit("api_key")
	}
	switch {
	case useKey:
		return elastictransport.WithAPIKey(apiKey), nil
	case (username == "") != (password == ""):
		return elastictransport.Option{}, fmt.Errorf("basic auth needs both %s and %s", values.Label("username"), values.Label("password"))
	}
	return elastictransport.WithBasicAuth(username, password), nil
}
