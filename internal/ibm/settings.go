// Package ibm signs the provider in to IBM Cloud, for IAM and App ID. The gateway must not import it.
package ibm

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/setting"
)

const (
	defaultIAMURL = "https://iam.cloud.ibm.com"
	tokenPath     = "/identity/token"
)

// Settings are the SLUICE_IBM_* settings.
var Settings = setting.Group{
	Name: "ibm",
	Help: "IBM Cloud: IAM for credentials and access policies, and App ID for tenants' scopes and OAuth clients.",
	Settings: []setting.Setting{
		{Name: "api_key", Help: "The API key that the provider signs in with.", Secret: true},
		{Name: "event_streams_instance", Help: "GUID or CRN of the Event Streams instance. With it, credentials and access policies are kept in IAM; without it, in Kafka."},
		{Name: "app_id_url", Help: "Management URL of the App ID instance, which ends in /management/v4/<instance id>."},
		{Name: "app_id_application", Help: "Client id of the existing App ID application that has the hri_* scopes."},
		{Name: "iam_url", Help: "Base URL of IAM. The default is " + defaultIAMURL + "."},
		{Name: "token_url", Help: "Where the API key is exchanged for a token. The default is " + defaultIAMURL + tokenPath + "; required with iam_url."},
	},
}

// Config is the checked settings. It is the zero value if IBM Cloud is not used.
type Config struct {
	APIKey           string
	IAMURL, TokenURL string
	// EventStreams is the instance's GUID, or empty.
	EventStreams string
	// AppIDURL and AppIDApplication are both set, or both empty.
	AppIDURL, AppIDApplication string
}

const guid = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var instancePattern = regexp.MustCompile(`^(?:(` + guid + `)|crn:v1:[^:]*:[^:]*:messagehub:[^:]*:[^:]*:(` + guid + `)::)$`)

// ParseConfig checks the settings. It makes no connection.
func ParseConfig(values setting.Values) (Config, error) {
	first := values.FirstSet(Settings.Settings)
	if first == "" {
		return Config{}, nil
	}
	instance := values.Text("event_streams_instance")
	if instance == "" && values.Text("app_id_url") == "" {
		return Config{}, fmt.Errorf("%s is set, so %s or %s must be set too", values.Label(first), values.Label("event_streams_instance"), values.Label("app_id_url"))
	}
	// With iam_url alone, the key would still go to the default address.
	for _, pair := range [][2]string{{first, "api_key"}, {"iam_url", "token_url"}, {"app_id_url", "app_id_application"}, {"app_id_application", "app_id_url"}} {
		if values.Text(pair[0]) != "" && values.Text(pair[1]) == "" {
			return Config{}, fmt.Errorf("%s is set, so %s must be set too", values.Label(pair[0]), values.Label(pair[1]))
		}
	}
	for _, name := range []string{"iam_url", "token_url", "app_id_url"} {
		if text := values.Text(name); text != "" && !isPrivateChannel(text) {
			return Config{}, fmt.Errorf("%s must be an https URL without credentials or a query; http is for loopback only", values.Label(name))
		}
	}

	config := Config{
		APIKey:           values.Text("api_key"),
		IAMURL:           strings.TrimSuffix(cmp.Or(values.Text("iam_url"), defaultIAMURL), "/"),
		TokenURL:         cmp.Or(values.Text("token_url"), defaultIAMURL+tokenPath),
		AppIDURL:         strings.TrimSuffix(values.Text("app_id_url"), "/"),
		AppIDApplication: values.Text("app_id_application"),
	}
	if !strings.HasSuffix(config.TokenURL, tokenPath) {
		return Config{}, fmt.Errorf("%s must end in %s", values.Label("token_url"), tokenPath)
	}
	if instance != "" {
		match := instancePattern.FindStringSubmatch(instance)
		if match == nil {
			return Config{}, fmt.Errorf("%s is %q; give the GUID or the CRN of an Event Streams instance", values.Label("event_streams_instance"), instance)
		}
		config.EventStreams = match[1] + match[2]
	}
	return config, nil
}

func isPrivateChannel(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.User != nil || strings.ContainsAny(text, "?#") {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	return address.Scheme == "https" || address.Scheme == "http" && (ip.IsLoopback() || address.Hostname() == "localhost")
}
