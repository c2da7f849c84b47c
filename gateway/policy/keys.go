package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/record"
)

// Keys finds the hash key called name in the variable SLUICE_KEY_<NAME>, or in
// the file <name> of dir, which may be empty.
func Keys(dir string) record.Keys {
	return func(name string) ([]byte, error) {
		variable := "SLUICE_KEY_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
		fromVariable, fromFile := keyText(os.Getenv(variable)), ""
		if dir != "" && filepath.IsLocal(name) {
			content, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			fromFile = keyText(string(content))
		}

		key := cmp.Or(fromVariable, fromFile)
		switch {
		case key == "":
			return nil, fmt.Errorf("set %s, or put the key in the file %q of --keys-dir", variable, name)
		case key != strings.TrimSpace(key):
			return nil, fmt.Errorf("the key %q begins or ends with white space, which would silently change every hash; remove it", name)
		case fromFile != "" && fromFile != key:
			return nil, fmt.Errorf("%s and the file %q of --keys-dir hold different keys; remove one", variable, name)
		}
		return []byte(key), nil
	}
}

// keyText drops what an editor adds, or a file would hash differently from the same text in a variable.
func keyText(saved string) string {
	return strings.TrimRight(strings.TrimPrefix(saved, "\ufeff"), "\r\n")
}
