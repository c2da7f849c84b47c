package setting

import (
	"slices"
	"strings"
	"testing"
)

var group = Group{Name: "demo", Settings: []Setting{
	{Name: "host"}, {Name: "user"}, {Name: "zone"}, {Name: "password", Secret: true}, {Name: "servers", Type: List}, {Name: "tls", Type: Bool},
}}

func TestWhatIsGivenWinsOverTheEnvironment(t *testing.T) {
	for _, name := range []string{"host", "user", "zone"} {
		t.Setenv(group.Variable(name), "inherited")
	}
	values := group.Resolve(map[string]string{"host": "given", "user": ""})
	for name, want := range map[string]string{"host": "given", "user": "", "zone": "inherited"} {
		if got := values.Text(name); got != want || values.Explicit(name) != (want == "given") {
			t.Errorf("%s is %q (explicit: %t), want %q", name, got, values.Explicit(name), want)
		}
	}
}

func TestSpacingIsDroppedExceptInSecrets(t *testing.T) {
	values := group.Resolve(map[string]string{"host": " h\n", "password": " p w \r\n", "servers": " a:1, b:2 ,,\n"})
	if host, password := values.Text("host"), values.Text("password"); host != "h" || password != " p w " {
		t.Errorf("host is %q and password %q", host, password)
	}
	if got := values.List("servers"); !slices.Equal(got, []string{"a:1", "b:2"}) {
		t.Errorf("servers are %q", got)
	}
}

func TestBoolDoesNotGuess(t *testing.T) {
	for text, want := range map[string]bool{"": true, "FALSE": false, "true": true} {
		if got, err := group.Resolve(map[string]string{"tls": text}).Bool("tls", true); err != nil || got != want {
			t.Errorf("%q is %t (%v), want %t", text, got, err, want)
		}
	}
	if _, err := group.Resolve(map[string]string{"tls": "off"}).Bool("tls", true); err == nil || !strings.Contains(err.Error(), "demo.tls (SLUICE_DEMO_TLS)") {
		t.Errorf("off gave %v", err)
	}
}
