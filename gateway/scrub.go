package gateway

import (
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// scrub removes from a message to or from a subscriber what cannot be reviewed:
// a broker's error messages, which quote real names, and unknown tagged fields,
// in which a later Kafka may put a name or an address.
func scrub(message interface{ Key() int16 }) { scrubValue(reflect.ValueOf(message)) }

var tagsType = reflect.TypeFor[kmsg.Tags]()

func scrubValue(value reflect.Value) {
	switch {
	case value.Type() == tagsType:
		value.SetZero()
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.Kind() == reflect.Pointer && value.Type().Field(i).Name == "ErrorMessage" {
				field.SetZero()
			} else {
				scrubValue(field)
			}
		}
	case value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Struct:
		for i := range value.Len() {
			scrubValue(value.Index(i))
		}
	case value.Kind() == reflect.Pointer && !value.IsNil():
		scrubValue(value.Elem())
	}
}
