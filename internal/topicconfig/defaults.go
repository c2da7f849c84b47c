package topicconfig

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

// Defaults is what a topic gets where it states nothing. A key that is absent,
// or a count of zero, is not known; the zero value knows nothing.
type Defaults struct {
	Partitions        int32
	ReplicationFactor int16
	Configs           map[string]string
}

// ReadDefaults derives the defaults from one broker's settings, which needs
// DescribeConfigs on the cluster. A topic's own description cannot serve: it
// leaves out a default that the broker states in hours.
func ReadDefaults(ctx context.Context, client kmsg.Requestor) (Defaults, error) {
	cluster, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, client)
	if err != nil {
		return Defaults{}, fmt.Errorf("reading the brokers' topic defaults: %w", err)
	}
	failure := errors.New("the cluster lists no broker")
	for _, broker := range cluster.Brokers {
		var settings map[string]string
		if settings, failure = describeBroker(ctx, client, broker.NodeID); failure == nil {
			return defaultsOf(settings), nil
		}
	}
	return Defaults{}, fmt.Errorf("reading the brokers' topic defaults, which needs DescribeConfigs on the cluster: %w", failure)
}

func describeBroker(ctx context.Context, client kmsg.Requestor, id int32) (map[string]string, error) {
	request := kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: strconv.Itoa(int(id))},
	}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	if len(response.Resources) != 1 {
		return nil, fmt.Errorf("broker %d did not describe itself", id)
	}
	return Values(response.Resources[0], func(kmsg.ConfigSource) bool { return true })
}

// Values returns the settings of a described resource that come from a wanted source.
func Values(resource kmsg.DescribeConfigsResponseResource, wanted func(kmsg.ConfigSource) bool) (map[string]string, error) {
	if err := kafka.Error(resource.ErrorCode, resource.ErrorMessage); err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, config := range resource.Configs {
		if config.Value != nil && wanted(config.Source) {
			values[config.Name] = *config.Value
		}
	}
	return values, nil
}

func defaultsOf(broker map[string]string) Defaults {
	// A count that is missing parses as zero, which is "not known".
	partitions, _ := strconv.ParseInt(broker["num.partitions"], 10, 32)
	replicas, _ := strconv.ParseInt(broker["default.replication.factor"], 10, 16)
	defaults := Defaults{Partitions: int32(partitions), ReplicationFactor: int16(replicas), Configs: map[string]string{}}
	for name, k := range keys {
		if value, known := k.defaultIn(broker); known {
			defaults.Configs[name] = value
		}
	}
	return defaults
}

func (k key) defaultIn(broker map[string]string) (value string, known bool) {
	if k.defaults == nil {
		// No broker setting stands behind these: they are off or empty.
		if k.valueType == Boolean {
			return "false", true
		}
		return "", true
	}
	for _, source := range k.defaults {
		value, set := broker[source.name]
		if !set {
			continue
		}
		if source.scale == 1 {
			return value, true
		}
		n, err := strconv.ParseInt(value, 10, 32)
		return strconv.FormatInt(max(n*source.scale, -1), 10), err == nil
	}
	return "", false
}
