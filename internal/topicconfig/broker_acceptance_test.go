//go:build acceptance

package topicconfig_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// Guardrails and the expiry check both trust this package's table, so a real broker checks it.
func TestTheTableAgreesWithKafka(t *testing.T) {
	kafka, err := testbed.StartKafka(t.Context(), testbed.KafkaOptions{Properties: map[string]string{"log.retention.minutes": "90", "log.roll.hours": "2"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kafka.Stop)
	topictest.New(t, kafka).Create(1, nil, "plain")
	client := acctest.Client(t, kafka.Bootstrap[0], kafka.Admin)
	defaults, err := topicconfig.ReadDefaults(t.Context(), client)
	if err != nil {
		t.Fatal(err)
	}
	request := kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "plain"}}}
	response, err := request.RequestWith(t.Context(), client)
	if err != nil || len(response.Resources[0].Configs) == 0 {
		t.Fatal(err, response)
	}
	types := map[kmsg.ConfigType]topicconfig.Type{
		kmsg.ConfigTypeString: topicconfig.Text, kmsg.ConfigTypeInt: topicconfig.Integer, kmsg.ConfigTypeLong: topicconfig.Integer,
		kmsg.ConfigTypeDouble: topicconfig.Decimal, kmsg.ConfigTypeBoolean: topicconfig.Boolean, kmsg.ConfigTypeList: topicconfig.List,
	}
	for _, config := range response.Resources[0].Configs {
		if got, known := topicconfig.TypeOf(config.Name); !known || got != types[config.ConfigType] {
			t.Errorf("%s is a %s, and the table has %d (known: %t)", config.Name, config.ConfigType, got, known)
		} else if derived, known := defaults.Configs[config.Name]; !known || !topicconfig.Same(config.Name, derived, *config.Value) {
			t.Errorf("%s defaults to %q, not %q (known: %t)", config.Name, *config.Value, derived, known)
		}
	}
}
