package resources

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

const operationTimeout = 5 * time.Minute

var errNotAttempted = errors.New("not attempted: another resource's error says why")

// Op is one call from Terraform to one resource.
type Op struct {
	*Platform

	typeName    string
	diagnostics *diag.Diagnostics
	config      *tfsdk.Config // nil in Read and Delete
	keepState   bool
}

type step string

const (
	decoding step = "understand"
	planning step = "plan"
	reading  step = "read"
	creating step = "create"
	updating step = "update"
	deleting step = "delete"
	querying step = "query" // a data source, which has no prior state to fall back on
)

// KeepState saves the model although Create or Update goes on to fail. Call it
// as soon as the remote object exists, with no unknown value left in the model.
func (op *Op) KeepState() { op.keepState = true }

// Configured decodes an attribute as the configuration has it, where the plan
// may have a computed value. Without a configuration, it leaves target alone.
func (op *Op) Configured(ctx context.Context, attribute string, target attr.Value) error {
	if op.config == nil || op.config.Raw.IsNull() {
		return nil
	}
	return Failure(op.config.GetAttribute(ctx, path.Root(attribute), target))
}

// Warn shows each of err's problems as a warning.
func (op *Op) Warn(summary string, err error) {
	for _, one := range problem.Split(err) {
		at, detail := locate(one)
		op.diagnostics.AddAttributeWarning(at, summary, detail)
	}
}

// AlreadyExists is the error of a Create that finds its object there.
func (op *Op) AlreadyExists(object, id string) error {
	return fmt.Errorf("%s already exists, and Sluice never takes over or overwrites what it did not create. To manage it here, import it:\n\n%s", object, op.importBlock(id))
}

// ImportAgain is the error of a resource in the state that finds an object which is not its own.
func (op *Op) ImportAgain(cause error, id string) error {
	return fmt.Errorf("%w. Sluice never changes or deletes what it did not create. To let go of it, run \"terraform state rm %s.<name>\". To manage it here, then import it:\n\n%s", cause, op.typeName, op.importBlock(id))
}

func (op *Op) importBlock(id string) string {
	return fmt.Sprintf("  import {\n    to = %s.<name>\n    id = %q\n  }", op.typeName, id)
}

// run calls a resource's function, unless decoding has failed, and reports its error.
func (op *Op) run(ctx context.Context, step step, call func(context.Context, *Op) error) {
	if op.diagnostics.HasError() {
		return
	}
	// Terraform plans again while it applies, and carries on past another resource's error.
	if writes := step == creating || step == updating || step == deleting; writes && op.unchecked.Load() {
		op.report(step, errNotAttempted)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	op.report(step, call(ctx, op))
}

func (op *Op) report(step step, err error) {
	changesNothing := step == planning || step == reading
	for _, one := range problem.Split(err) {
		// The state is kept as it is, and Terraform plans again once the settings are known.
		if changesNothing && errors.Is(one, ErrUnknownSettings) {
			continue
		}
		// The first report already fails the run; a thousand more would bury it.
		if failure, ok := errors.AsType[*serviceError](one); ok && failure.reported.Swap(true) {
			if changesNothing {
				op.unchecked.Store(true)
				continue
			}
			one = errNotAttempted
		}
		at, detail := locate(one)
		op.diagnostics.AddAttributeError(at, fmt.Sprintf("Cannot %s %s", step, op.typeName), detail)
	}
}

var pathStep = regexp.MustCompile(`\[("(?:[^"\\]|\\.)*")\]|\[(\d+)\]|\w+`)

// locate returns the attribute that an error is about, or the empty path.
func locate(err error) (path.Path, string) {
	at := path.Empty()
	if field, ok := errors.AsType[*problem.Field](err); ok {
		for _, match := range pathStep.FindAllStringSubmatch(field.Path, -1) {
			key, keyErr := strconv.Unquote(match[1])
			index, indexErr := strconv.Atoi(match[2])
			switch {
			case keyErr == nil:
				at = at.AtMapKey(key)
			case indexErr == nil:
				at = at.AtListIndex(index)
			default:
				at = at.AtName(match[0])
			}
		}
	}
	return at, err.Error()
}

// Failure turns the errors among the framework's diagnostics into one, or nil.
func Failure(diagnostics diag.Diagnostics) error {
	var failures []error
	for _, d := range diagnostics.Errors() {
		failures = append(failures, errors.New(strings.TrimSpace(d.Summary()+": "+d.Detail())))
	}
	return errors.Join(failures...)
}
