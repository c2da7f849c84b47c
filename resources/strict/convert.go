package strict

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

// numberPrecision is the number of bits that Terraform parses numbers with.
const numberPrecision = 512

func hasKeys(t tftypes.Type) bool { return t.Is(tftypes.Object{}) || t.Is(tftypes.Map{}) }

func hasElements(t tftypes.Type) bool {
	return t.Is(tftypes.Tuple{}) || t.Is(tftypes.List{}) || t.Is(tftypes.Set{})
}

// convert does what Terraform would, except that it discards nothing. own is the
// members of the objects that want has or is. With an error it returns a null.
func convert(value tftypes.Value, want tftypes.Type, own members, path string) (tftypes.Value, error) {
	if !value.IsKnown() {
		return tftypes.NewValue(want, tftypes.UnknownValue), nil
	}
	null := tftypes.NewValue(want, nil)
	if value.IsNull() {
		return null, nil
	}

	switch collection := want.(type) {
	case tftypes.Object:
		if !hasKeys(value.Type()) {
			return null, problem.At(path, "must be an object, written { name = value }")
		}
		values, err := convertMembers(attributesOf(value), collection, own, path)
		return tftypes.NewValue(want, values), err
	case tftypes.Map:
		if !hasKeys(value.Type()) {
			return null, problem.At(path, "must be a map, written { key = value }")
		}
		values := attributesOf(value)
		var problems []error
		for key, element := range values {
			var err error
			values[key], err = convertElement(element, collection.ElementType, own, fmt.Sprintf("%s[%q]", path, key))
			problems = append(problems, err)
		}
		return tftypes.NewValue(want, values), errors.Join(problems...)
	case tftypes.List:
		return convertElements(value, want, collection.ElementType, own, path)
	case tftypes.Set:
		return convertElements(value, want, collection.ElementType, own, path)
	}
	return convertPrimitive(value, want, path)
}

func convertMembers(given map[string]tftypes.Value, want tftypes.Object, own members, path string) (map[string]tftypes.Value, error) {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if own[name] == nil {
			problems = append(problems, Unknown(path, name, slices.Collect(maps.Keys(own))))
		}
	}
	values := map[string]tftypes.Value{}
	for name, member := range own {
		var err error
		if values[name], err = convert(given[name], want.AttributeTypes[name], membersOf(member), path+"."+name); err == nil && member.IsRequired() && values[name].IsNull() {
			err = problem.At(path, "%s is required", name)
		}
		problems = append(problems, err)
	}
	return values, errors.Join(problems...)
}

// Unknown is the error for a member that the object at path does not have.
func Unknown(path, name string, known []string) error {
	return problem.At(path, "%q is misspelled or not supported; the settings here are %s", name, strings.Join(slices.Sorted(slices.Values(known)), ", "))
}

func convertElements(value tftypes.Value, want, elementType tftypes.Type, own members, path string) (tftypes.Value, error) {
	if !hasElements(value.Type()) {
		return tftypes.NewValue(want, nil), problem.At(path, "must be a list, written [a, b]")
	}
	values := []tftypes.Value{}
	seen := map[string]bool{}
	var problems []error
	for i, element := range elementsOf(value) {
		converted, err := convertElement(element, elementType, own, fmt.Sprintf("%s[%d]", path, i))
		problems = append(problems, err)
		if want.Is(tftypes.Set{}) && converted.IsFullyKnown() {
			if seen[converted.String()] {
				continue
			}
			seen[converted.String()] = true
		}
		values = append(values, converted)
	}
	return tftypes.NewValue(want, values), errors.Join(problems...)
}

func convertElement(element tftypes.Value, want tftypes.Type, own members, path string) (tftypes.Value, error) {
	if element.IsNull() {
		return tftypes.NewValue(want, nil), problem.At(path, "must not be null; leave it out")
	}
	return convert(element, want, own, path)
}

func convertPrimitive(value tftypes.Value, want tftypes.Type, path string) (tftypes.Value, error) {
	if value.Type().Is(want) {
		return value, nil
	}
	text, isPrimitive := Text(value)
	number, _, numberErr := big.ParseFloat(text, 10, numberPrecision, big.ToNearestEven)
	switch {
	case isPrimitive && want.Is(tftypes.String):
		return tftypes.NewValue(want, text), nil
	case want.Is(tftypes.Number) && numberErr == nil && !number.IsInf():
		return tftypes.NewValue(want, number), nil
	case want.Is(tftypes.Bool) && (text == "true" || text == "false"):
		return tftypes.NewValue(want, text == "true"), nil
	}
	return tftypes.NewValue(want, nil), problem.At(path, "must be a %s", strings.ToLower(strings.TrimPrefix(want.String(), "tftypes.")))
}

// Text spells a known string, number or bool as Terraform would.
func Text(value tftypes.Value) (text string, isPrimitive bool) {
	var flag bool
	var number big.Float
	switch {
	case value.As(&text) == nil:
		return text, true
	case value.As(&flag) == nil:
		return strconv.FormatBool(flag), true
	case value.As(&number) == nil:
		return number.Text('f', -1), true
	}
	return "", false
}
