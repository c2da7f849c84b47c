package record

import (
	"errors"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/record/schema"
)

// CheckSource reports what is wrong with a source's format and schema.
func CheckSource(source Source) error {
	_, err := compileSource(source)
	return err
}

// compileSource returns the source's schema, which is nil if it has none.
func compileSource(source Source) (root *schema.Node, err error) {
	switch source.Format {
	case FormatJSON:
		if source.Schema != "" {
			root, err = schema.Compile(source.Schema)
		}
		return root, problemsAt("schema", err)
	case FormatUnknown, "":
		if source.Schema != "" {
			err = problem.At("format", "a schema needs a format; set format = %q, or remove the schema", FormatJSON)
		}
		return nil, err
	case FormatAvroBinary, FormatAvroJSON:
		return nil, problem.At("format", "%q is not supported yet; use %q, without a schema, to offer the records as they are",
			source.Format, FormatUnknown)
	default:
		return nil, problem.At("format", "%q is not a format; use %q or %q", source.Format, FormatJSON, FormatUnknown)
	}
}

// problemsAt ties each error joined in err to the setting at path.
func problemsAt(path string, err error) error {
	var problems []error
	for _, one := range problem.Split(err) {
		problems = append(problems, problem.At(path, "%s", one))
	}
	return errors.Join(problems...)
}
