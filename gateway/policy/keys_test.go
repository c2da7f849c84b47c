package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/gateway/policy"
)

func TestAKeyIsTheSameHoweverItWasSaved(t *testing.T) {
	const key = "a key, spaces included"
	dir := t.TempDir()
	for _, saved := range []string{key, key + "\n", "\ufeff" + key + "\r\n"} {
		t.Setenv("SLUICE_KEY_IN_VARIABLE", saved)
		if err := os.WriteFile(filepath.Join(dir, "in-file"), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"in-variable", "in-file"} {
			if got, err := policy.Keys(dir)(name); err != nil || string(got) != key {
				t.Errorf("%s saved as %q: got %q, %v", name, saved, got, err)
			}
		}
	}

	t.Setenv("SLUICE_KEY_IN_FILE", "another")
	t.Setenv("SLUICE_KEY_PADDED", key+" \n")
	for name, want := range map[string]string{"padded": "white space", "in-file": "different keys", "absent": "set SLUICE_KEY_ABSENT", "../" + filepath.Base(dir) + "/in-file": "set SLUICE_KEY_"} {
		if _, err := policy.Keys(dir)(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
