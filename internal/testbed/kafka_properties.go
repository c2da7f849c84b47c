package testbed

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	scramLogin = "org.apache.kafka.common.security.scram.ScramLoginModule required"
	plainLogin = "org.apache.kafka.common.security.plain.PlainLoginModule required"
)

type listener struct {
	name, protocol string
	portOffset     int
}

func (l listener) address(ports portBlock) string { return ports.address(l.portOffset) }

// setting names a broker setting that applies to this listener alone.
func (l listener) setting(name string) string {
	return "listener.name." + strings.ToLower(l.name) + "." + name
}

var (
	clientListener = listener{"CLIENT", "SASL_PLAINTEXT", 0}
	// These two make an anonymous caller a super user, so their addresses stay private.
	replicationListener = listener{"REPLICATION", "PLAINTEXT", 1}
	controllerListener  = listener{"CONTROLLER", "PLAINTEXT", 2}
)

func (k *Kafka) brokerProperties(b *broker, options KafkaOptions) map[string]string {
	var voters []string
	for _, voter := range k.brokers {
		voters = append(voters, fmt.Sprintf("%d@%s", voter.id, controllerListener.address(voter.ports)))
	}
	replicas := strconv.Itoa(min(len(k.brokers), 3))
	properties := map[string]string{
		"node.id":                    strconv.Itoa(b.id),
		"process.roles":              "broker,controller",
		"log.dirs":                   filepath.Join(k.dir.Path, fmt.Sprintf("data-%d", b.id)),
		"controller.quorum.voters":   strings.Join(voters, ","),
		"controller.listener.names":  controllerListener.name,
		"inter.broker.listener.name": replicationListener.name,
		"authorizer.class.name":      "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":                "User:ANONYMOUS;User:" + k.Admin.Username,

		"offsets.topic.replication.factor":                 replicas,
		"transaction.state.log.replication.factor":         replicas,
		"share.coordinator.state.topic.replication.factor": replicas,
		"transaction.state.log.min.isr":                    "1",
		"share.coordinator.state.topic.min.isr":            "1",

		// The rest only makes tests quick and small.
		"offsets.topic.num.partitions":                 "1",
		"transaction.state.log.num.partitions":         "1",
		"share.coordinator.state.topic.num.partitions": "1",
		"group.initial.rebalance.delay.ms":             "0",
		"broker.heartbeat.interval.ms":                 "500",
		"broker.session.timeout.ms":                    "6000",
		"log.cleaner.dedupe.buffer.size":               "8388608",
	}
	if len(options.Racks) > 0 {
		properties["broker.rack"] = options.Racks[b.id%len(options.Racks)]
	}
	listeners := []listener{clientListener, replicationListener, controllerListener}
	maps.Copy(properties, k.passwordProperties(clientListener))
	if k.TLS != nil {
		listeners = append(listeners, saslTLSListener, mutualTLSListener, oauthListener)
		maps.Copy(properties, k.passwordProperties(saslTLSListener))
		maps.Copy(properties, k.TLS.brokerProperties())
	}
	maps.Copy(properties, listenerProperties(listeners, b.ports))
	if options.Advertised != nil {
		properties["advertised.listeners"] = strings.Replace(properties["advertised.listeners"], clientListener.address(b.ports), options.Advertised[b.id], 1)
	}
	maps.Copy(properties, options.Properties)
	return properties
}

func listenerProperties(listeners []listener, ports portBlock) map[string]string {
	var bound, advertised, protocols []string
	for _, l := range listeners {
		endpoint := l.name + "://" + l.address(ports)
		bound = append(bound, endpoint)
		protocols = append(protocols, l.name+":"+l.protocol)
		if l != controllerListener {
			advertised = append(advertised, endpoint)
		}
	}
	return map[string]string{
		"listeners":                      strings.Join(bound, ","),
		"advertised.listeners":           strings.Join(advertised, ","),
		"listener.security.protocol.map": strings.Join(protocols, ","),
	}
}

// passwordProperties turn on SCRAM and PLAIN. Kafka reads PLAIN's users from
// its settings, so only Admin has that mechanism.
func (k *Kafka) passwordProperties(l listener) map[string]string {
	return map[string]string{
		l.setting("sasl.enabled.mechanisms"):        "SCRAM-SHA-512,SCRAM-SHA-256,PLAIN",
		l.setting("scram-sha-512.sasl.jaas.config"): scramLogin + ";",
		l.setting("scram-sha-256.sasl.jaas.config"): scramLogin + ";",
		l.setting("plain.sasl.jaas.config"):         fmt.Sprintf("%s user_%s=%q;", plainLogin, k.Admin.Username, k.Admin.Password),
	}
}

// writeProperties writes a Java properties file.
func writeProperties(path string, properties map[string]string) error {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", name, escape.Replace(properties[name]))
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}
