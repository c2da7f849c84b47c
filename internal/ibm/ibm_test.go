package ibm_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

const instance = "0a1b2c3d-0000-4000-8000-00000000abcd"

func parse(changes map[string]string) (ibm.Config, error) {
	given := map[string]string{}
	for _, s := range ibm.Settings.Settings {
		given[s.Name] = ""
	}
	given["api_key"], given["event_streams_instance"] = "key", instance
	maps.Copy(given, changes)
	return ibm.ParseConfig(ibm.Settings.Resolve(given))
}

func TestTheInstanceMayBeACRN(t *testing.T) {
	config, err := parse(map[string]string{"event_streams_instance": "crn:v1:bluemix:public:messagehub:us-south:a/1234:" + instance + "::"})
	if err != nil || config.EventStreams != instance {
		t.Fatal(config.EventStreams, err)
	}
}

func TestRefusedSettings(t *testing.T) {
	for want, changes := range map[string]map[string]string{
		"SLUICE_IBM_API_KEY) must be set":            {"api_key": ""},
		"SLUICE_IBM_APP_ID_URL) must be set":         {"event_streams_instance": ""},
		"SLUICE_IBM_TOKEN_URL) must be set":          {"iam_url": "https://iam.example.com"},
		"SLUICE_IBM_APP_ID_APPLICATION) must be set": {"app_id_url": "https://appid.example.com"},
		"http is for loopback only":                  {"token_url": "http://iam.example.com/identity/token"},
		"must end in /identity/token":                {"token_url": "https://iam.example.com"},
		"give the GUID or the CRN":                   {"event_streams_instance": "*"},
	} {
		if _, err := parse(changes); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARefusedKeyIsNotEchoed(t *testing.T) {
	_, err := ibm.SignIn(cloud.Start(t, cloud.Calm).URL+"/identity/token", "canary")
	if err == nil || strings.Contains(err.Error(), "canary") || !strings.Contains(err.Error(), "answered 400") {
		t.Fatal(err)
	}
}

func TestTheKeyFollowsNoRedirect(t *testing.T) {
	c := cloud.Start(t, cloud.Calm)
	redirect := httptest.NewServer(http.RedirectHandler(c.URL+"/identity/token", http.StatusTemporaryRedirect))
	defer redirect.Close()
	if _, err := ibm.SignIn(redirect.URL+"/identity/token", c.APIKey); err == nil || len(c.TakeRequests()) > 0 {
		t.Fatal("the redirect was followed:", err)
	}
}
