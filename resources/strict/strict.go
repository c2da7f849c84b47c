// Package strict makes a misspelled member of a nested attribute an error.
//
// Terraform converts an object to its declared type by discarding the members
// that the type lacks, so "redaction = [...]" for "redactions" would publish a
// topic unredacted without a word. A nested attribute is therefore offered to
// Terraform as dynamic, which reaches the provider whole, and converted here.
package strict

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

type members = map[string]schema.Attribute

// membersOf returns the members of a nested attribute's objects, or nil for any other attribute.
func membersOf(attribute schema.Attribute) members {
	switch nested := attribute.(type) {
	case schema.SingleNestedAttribute:
		return nested.Attributes
	case schema.ListNestedAttribute:
		return nested.NestedObject.Attributes
	case schema.SetNestedAttribute:
		return nested.NestedObject.Attributes
	case schema.MapNestedAttribute:
		return nested.NestedObject.Attributes
	}
	return nil
}

// Schema is a resource's declared schema, and the one that Terraform is offered in its place.
type Schema struct {
	Declared, Offered schema.Schema
	nested            members
}

// New prepares a schema. In a nested attribute that can be configured, only types and
// Required take effect; check the values in the resource's Plan.
func New(declared schema.Schema) Schema {
	s := Schema{Declared: declared, Offered: declared, nested: members{}}
	s.Offered.Attributes = maps.Clone(declared.Attributes)
	for name, attribute := range declared.Attributes {
		if membersOf(attribute) != nil && !attribute.IsComputed() {
			s.nested[name] = attribute
			s.Offered.Attributes[name] = schema.DynamicAttribute{
				Required: attribute.IsRequired(), Optional: attribute.IsOptional(), Sensitive: attribute.IsSensitive(),
				MarkdownDescription: describe(attribute, ""),
			}
		}
	}
	return s
}

// describe lists the members that the offered schema no longer shows.
func describe(attribute schema.Attribute, indent string) string {
	var text strings.Builder
	text.WriteString(attribute.GetDescription() + attribute.GetMarkdownDescription())
	own := membersOf(attribute)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		required := ""
		if own[name].IsRequired() {
			required = " (required)"
		}
		fmt.Fprintf(&text, "\n%s- `%s`%s: %s", indent, name, required, describe(own[name], indent+"  "))
	}
	return text.String()
}

// ToDeclared converts a configuration, plan or state that Terraform has sent.
func (s Schema) ToDeclared(ctx context.Context, offered tftypes.Value) (tftypes.Value, error) {
	if len(s.nested) == 0 {
		return offered, nil
	}
	declaredType := s.Declared.Type().TerraformType(ctx)
	if offered.IsNull() {
		return tftypes.NewValue(declaredType, nil), nil
	}
	values := attributesOf(offered)
	var problems []error
	for name, attribute := range s.nested {
		var err error
		values[name], err = convert(values[name], attribute.GetType().TerraformType(ctx), membersOf(attribute), name)
		problems = append(problems, err)
	}
	return tftypes.NewValue(declaredType, values), errors.Join(problems...)
}

// ToOffered converts back. Terraform wants what it sent returned with the same
// types, so an attribute that still means the same is taken from sent.
func (s Schema) ToOffered(ctx context.Context, declared, sent tftypes.Value) tftypes.Value {
	if len(s.nested) == 0 {
		return declared
	}
	values, asSent := attributesOf(declared), attributesOf(sent)
	for name, attribute := range s.nested {
		meant, err := convert(asSent[name], values[name].Type(), membersOf(attribute), name)
		if err == nil && meant.Equal(values[name]) {
			values[name] = asSent[name]
		} else {
			values[name] = literal(values[name])
		}
	}
	return tftypes.NewValue(s.Offered.Type().TerraformType(ctx), values)
}

// attributesOf returns a copy of an object's or a map's members.
func attributesOf(object tftypes.Value) map[string]tftypes.Value {
	var values map[string]tftypes.Value
	_ = object.As(&values) // callers have checked the type
	return maps.Clone(values)
}

func elementsOf(collection tftypes.Value) []tftypes.Value {
	var values []tftypes.Value
	_ = collection.As(&values) // callers have checked the type
	return slices.Clone(values)
}

// literal gives a value the types that it would have if it were typed into
// HCL without its nulls, so that a generated configuration plans no change.
func literal(value tftypes.Value) tftypes.Value {
	switch {
	case value.IsNull():
		return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
	case !value.IsKnown():
		return value
	case value.Type().Is(tftypes.Number):
		// A float64's 0.1 is not Terraform's, which has more bits.
		text, _ := Text(value)
		number, _ := convertPrimitive(tftypes.NewValue(tftypes.String, text), tftypes.Number, "")
		return number
	case hasKeys(value.Type()):
		values, types := attributesOf(value), map[string]tftypes.Type{}
		maps.DeleteFunc(values, func(_ string, member tftypes.Value) bool { return member.IsNull() })
		for name, member := range values {
			values[name] = literal(member)
			types[name] = values[name].Type()
		}
		return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, values)
	case hasElements(value.Type()):
		values, types := elementsOf(value), []tftypes.Type{}
		for i, element := range values {
			values[i] = literal(element)
			types = append(types, values[i].Type())
		}
		return tftypes.NewValue(tftypes.Tuple{ElementTypes: types}, values)
	}
	return value
}
