package entry

import (
	"context"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/resources"
)

// view splits a plan or state into a kind's model and the attributes that all entries have.
type view[M any] struct {
	object *types.Object
	own    map[string]schema.Attribute
}

func (k Kind[M, S]) view(object *types.Object) view[M] { return view[M]{object, k.Attributes} }

// text is empty for an attribute that is null or unknown.
func (v view[M]) text(name string) string {
	value, _ := v.object.Attributes()[name].(types.String)
	return value.ValueString()
}

// joined is unknown if any of the attributes is.
func (v view[M]) joined(names []string) types.String {
	parts := make([]string, len(names))
	for i, name := range names {
		if v.object.Attributes()[name].IsUnknown() {
			return types.StringUnknown()
		}
		parts[i] = v.text(name)
	}
	return types.StringValue(strings.Join(parts, "/"))
}

// forgetSecrets leaves open whether the generated secrets change, until the plan before the apply can tell.
func (v view[M]) forgetSecrets(ctx context.Context) {
	for name, attribute := range v.own {
		if attribute.IsComputed() && attribute.IsSensitive() {
			v.setText(ctx, name, types.StringUnknown())
		}
	}
}

func (v view[M]) setText(ctx context.Context, name string, value types.String) {
	v.set(ctx, map[string]attr.Value{name: value})
}

func (v view[M]) set(ctx context.Context, values map[string]attr.Value) {
	all := v.object.Attributes()
	maps.Copy(all, values)
	*v.object = types.ObjectValueMust(v.object.AttributeTypes(ctx), all)
}

func (v view[M]) describe(ctx context.Context, b *bundle.Bundle, entry *bundle.Entry) {
	status := statusActive
	if err := b.Status(entry); err != nil {
		status = err.Error()
	}
	v.set(ctx, map[string]attr.Value{
		"id":        types.StringValue(entry.Name),
		"bundle_id": types.StringValue(b.ID),
		"status":    types.StringValue(status),
	})
}

func (v view[M]) modelTypes() map[string]attr.Type {
	attributeTypes := make(map[string]attr.Type, len(v.own))
	for name, attribute := range v.own {
		attributeTypes[name] = attribute.GetType()
	}
	return attributeTypes
}

func (v view[M]) model(ctx context.Context) (M, error) {
	values := v.object.Attributes()
	maps.DeleteFunc(values, func(name string, _ attr.Value) bool { return v.own[name] == nil })
	var model M
	diagnostics := types.ObjectValueMust(v.modelTypes(), values).As(ctx, &model, basetypes.ObjectAsOptions{})
	return model, resources.Failure(diagnostics)
}

// configuredModel is model with the write-only strings, which only the configuration has.
func (v view[M]) configuredModel(ctx context.Context, op *resources.Op) (model M, err error) {
	withSecrets := view[M]{new(*v.object), v.own}
	for name, attribute := range v.own {
		if attribute.IsWriteOnly() {
			var secret types.String
			if err := op.Configured(ctx, name, &secret); err != nil {
				return model, err
			}
			withSecrets.setText(ctx, name, secret)
		}
	}
	return withSecrets.model(ctx)
}

func (v view[M]) setModel(ctx context.Context, model M) error {
	object, diagnostics := types.ObjectValueFrom(ctx, v.modelTypes(), model)
	values := object.Attributes()
	maps.DeleteFunc(values, func(name string, _ attr.Value) bool { return v.own[name].IsWriteOnly() })
	v.set(ctx, values)
	return resources.Failure(diagnostics)
}

// Value returns what an optional attribute holds, or zero.
func Value[T any](optional *T) T {
	if optional == nil {
		var zero T
		return zero
	}
	return *optional
}

// Optional is the inverse of Value: null for zero.
func Optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Map converts each item, and returns nil for no items.
func Map[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
