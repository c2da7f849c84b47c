package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
)

// Function declares provider::sluice::<Name>, whose result encodes from R.
type Function[R any] struct {
	Name       string
	Definition function.Definition
	Run        func(context.Context, function.ArgumentsData) (R, error)
}

// New returns the function as the framework wants it.
func (f Function[R]) New() function.Function { return functionAdapter[R]{f} }

type functionAdapter[R any] struct{ declared Function[R] }

func (a functionAdapter[R]) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = a.declared.Name
}

func (a functionAdapter[R]) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = a.declared.Definition
}

func (a functionAdapter[R]) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	result, err := a.declared.Run(ctx, req.Arguments)
	if err != nil {
		resp.Error = function.NewFuncError(err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, result)
}
