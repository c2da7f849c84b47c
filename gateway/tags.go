package gateway

import (
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// stripUnknownTags removes the tagged fields that this release has not reviewed,
// since a later Kafka may put a name or an address in one.
func stripUnknownTags(message interface{ Key() int16 }) {
	stripTags(reflect.ValueOf(message).Elem())
}

var tagsType = reflect.TypeFor[kmsg.Tags]()

func stripTags(value reflect.Value) {
	switch {
	case value.Type() == tagsType:
		value.SetZero()
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			stripTags(value.Field(i))
		}
	case value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Struct:
		for i := range value.Len() {
			stripTags(value.Index(i))
		}
	case value.Kind() == reflect.Pointer && !value.IsNil():
		stripTags(value.Elem())
	}
}
