package strict_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/testbed/property"
	"sluice.local/terraform-provider-sluice/resources/strict"
)

var leaf = map[string]schema.Attribute{
	"text":  schema.StringAttribute{Required: true},
	"count": schema.Int64Attribute{Optional: true},
	"tags":  schema.SetAttribute{Optional: true, ElementType: types.BoolType},
}

var example = strict.New(schema.Schema{Attributes: map[string]schema.Attribute{
	"nested": schema.SingleNestedAttribute{Optional: true, Attributes: map[string]schema.Attribute{
		"list": schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: leaf}},
		"map":  schema.MapNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: leaf}},
	}},
}})

type members = map[string]tftypes.Value

func object(values members) tftypes.Value {
	memberTypes := map[string]tftypes.Type{}
	for name, value := range values {
		memberTypes[name] = value.Type()
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: memberTypes}, values)
}

func tuple(values ...tftypes.Value) tftypes.Value {
	elementTypes := []tftypes.Type{}
	for _, value := range values {
		elementTypes = append(elementTypes, value.Type())
	}
	return tftypes.NewValue(tftypes.Tuple{ElementTypes: elementTypes}, append([]tftypes.Value{}, values...))
}

// A value is refused exactly if it has a stray member, and otherwise keeps its meaning both ways.
func TestNoMemberIsDiscarded(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		hasStray := false
		draw := func(required, optional members) tftypes.Value {
			for _, name := range []string{"count", "list", "map", "tags"} {
				if value, offered := optional[name]; offered && rapid.Bool().Draw(rt, name) {
					required[name] = value
				}
			}
			if rapid.IntRange(0, 9).Draw(rt, "stray") == 9 {
				required["stray"], hasStray = tuple(), true
			}
			return object(required)
		}
		drawLeaf := func() tftypes.Value {
			yes := tftypes.NewValue(tftypes.Bool, true)
			return draw(members{"text": tftypes.NewValue(tftypes.Number, rapid.Int64().Draw(rt, "text"))},
				members{"count": tftypes.NewValue(tftypes.String, "12"), "tags": tuple(yes, tftypes.NewValue(tftypes.String, "true"))})
		}
		sent := object(members{"nested": draw(members{"list": tuple(drawLeaf(), drawLeaf()), "map": object(members{"key": drawLeaf()})}, nil)})

		declared, err := example.ToDeclared(t.Context(), sent)
		if (err != nil) != hasStray {
			rt.Fatalf("%s gave %v", sent, err)
		} else if err != nil {
			return
		}
		if back := example.ToOffered(t.Context(), declared, sent); !nested(back).Equal(nested(sent)) {
			rt.Fatalf("%s was returned as %s", sent, back)
		}
		imported := example.ToOffered(t.Context(), declared, object(members{"nested": tftypes.NewValue(tftypes.DynamicPseudoType, nil)}))
		if again, err := example.ToDeclared(t.Context(), imported); err != nil || !again.Equal(declared) {
			rt.Fatalf("%s was imported as %s: %v", declared, again, err)
		}
	})
}

func nested(resource tftypes.Value) tftypes.Value {
	var values members
	_ = resource.As(&values)
	return values["nested"]
}
