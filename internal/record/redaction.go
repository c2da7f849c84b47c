package record

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/record/fieldpath"
	"sluice.local/terraform-provider-sluice/internal/record/jsonwalk"
	"sluice.local/terraform-provider-sluice/internal/record/schema"
)

// MaxRedactions bounds the redactions of one option.
const MaxRedactions = 1000

// method is a compiled way to hide text.
type method struct {
	// setting is the attribute that chose the method.
	setting string
	// samples are results that the schema must accept, and result describes them.
	samples [][]byte
	result  string
	// newRedactor makes the method's state for one goroutine.
	newRedactor func() jsonwalk.Redactor
}

// compileRedactions returns the merged paths, and the methods by path number. root may be nil.
func compileRedactions(redactions []Redaction, root *schema.Node, keys Keys) (*fieldpath.Tree, []method, error) {
	if len(redactions) > MaxRedactions {
		return nil, nil, problem.At("redactions", "there are %d redactions, and the limit is %d", len(redactions), MaxRedactions)
	}
	var (
		paths    []fieldpath.Path
		methods  []method
		problems []error
	)
	for i, redaction := range redactions {
		path, pathErr := compilePath(redaction.Path, paths)
		if pathErr == nil {
			paths = append(paths, path)
		}
		m, methodErr := compileMethod(redaction, keys)
		methods = append(methods, m)

		err := errors.Join(problemsAt("path", pathErr), methodErr)
		if pathErr == nil && root != nil {
			err = errors.Join(err, checkAgainstSchema(root, path, m))
		}
		problems = append(problems, problem.Under(fmt.Sprintf("redactions[%d]", i), err))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, nil, err
	}
	tree, err := fieldpath.Merge(paths)
	return tree, methods, problemsAt("redactions", err)
}

func compilePath(text string, earlier []fieldpath.Path) (fieldpath.Path, error) {
	path, err := fieldpath.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, other := range earlier {
		if err := path.Conflict(other); err != nil {
			return nil, err
		}
	}
	return path, nil
}

func compileMethod(redaction Redaction, keys Keys) (method, error) {
	switch {
	case (redaction.Replace == nil) == (redaction.Hash == nil):
		return method{}, errors.New("set exactly one of replace and hash")
	case redaction.Hash != nil:
		return hashMethod(*redaction.Hash, keys)
	default:
		return replaceMethod(*redaction.Replace)
	}
}

func replaceMethod(replacement string) (method, error) {
	if !utf8.ValidString(replacement) {
		return method{}, problem.At("replace", "the replacement is not valid UTF-8")
	}
	return method{
		setting: "replace",
		samples: [][]byte{[]byte(replacement)},
		result:  fmt.Sprintf("%q", replacement),
		newRedactor: func() jsonwalk.Redactor {
			return func(dst, _ []byte) []byte { return append(dst, replacement...) }
		},
	}, nil
}

func hashMethod(hash Hash, keys Keys) (method, error) {
	h, err := compileHash(hash, keys)
	if err != nil {
		return method{}, problem.Under("hash", err)
	}
	samples := h.samples()
	return method{
		setting:     "hash",
		samples:     samples,
		result:      fmt.Sprintf("a hash of %d hex characters", len(samples[0])),
		newRedactor: func() jsonwalk.Redactor { return h.newHasher().AppendHex },
	}, nil
}

// checkAgainstSchema makes sure that the path leads to strings, and that they still conform once redacted.
func checkAgainstSchema(root *schema.Node, path fieldpath.Path, m method) error {
	targets, err := root.Locate(path)
	if err != nil {
		return problemsAt("path", err)
	}
	for _, target := range targets {
		if !target.Allows(schema.String) {
			return problem.At("path", "%s is not a string in the schema, and redacting other types is not supported yet; "+
				"name a string field, or leave this one out of the schema and turn on schema_filtering", path)
		}
		for _, sample := range m.samples {
			if keyword := target.Rejects(sample); keyword != "" {
				return problem.At(m.setting, "the schema's %s for %s rejects %s; choose a redaction that fits, or loosen the schema",
					keyword, path, m.result)
			}
		}
	}
	return nil
}
