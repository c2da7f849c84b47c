package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// A Tool is the Java class of one of Kafka's command-line tools.
type Tool string

const (
	AclCommand           Tool = "org.apache.kafka.tools.AclCommand"
	ConfigCommand        Tool = "org.apache.kafka.tools.ConfigCommand"
	ConsoleConsumer      Tool = "org.apache.kafka.tools.consumer.ConsoleConsumer"
	ConsoleProducer      Tool = "org.apache.kafka.tools.ConsoleProducer"
	ConsumerGroupCommand Tool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
	DeleteRecordsCommand Tool = "org.apache.kafka.tools.DeleteRecordsCommand"
	FeatureCommand       Tool = "org.apache.kafka.tools.FeatureCommand"
	GetOffsetShell       Tool = "org.apache.kafka.tools.GetOffsetShell"
	LogDirsCommand       Tool = "org.apache.kafka.tools.LogDirsCommand"
	TransactionsCommand  Tool = "org.apache.kafka.tools.TransactionsCommand"
	TopicCommand         Tool = "org.apache.kafka.tools.TopicCommand"
	VerifiableConsumer   Tool = "org.apache.kafka.tools.VerifiableConsumer"
	VerifiableProducer   Tool = "org.apache.kafka.tools.VerifiableProducer"
)

// Version returns the version of Kafka whose tools Tool runs.
func (k *Kafka) Version() string { return k.version }

// Tool returns a command, not yet started, that runs a Java tool of the
// cluster's version against any address, signed in by SCRAM-SHA-512.
// It is killed when ctx ends.
func (k *Kafka) Tool(ctx context.Context, tool Tool, address string, account Account, args ...string) (*exec.Cmd, error) {
	return k.ToolWith(ctx, tool, address, account, nil, args...)
}

// ToolWith is Tool with further client settings.
func (k *Kafka) ToolWith(ctx context.Context, tool Tool, address string, account Account, settings map[string]string, args ...string) (*exec.Cmd, error) {
	config := filepath.Join(k.dir.Path, "client-"+rand.Text()+".properties")
	properties := map[string]string{
		"security.protocol": "SASL_PLAINTEXT",
		"sasl.mechanism":    "SCRAM-SHA-512",
		"sasl.jaas.config":  fmt.Sprintf("%s username=%q password=%q;", scramLogin, account.Username, account.Password),
	}
	maps.Copy(properties, settings)
	if err := writeProperties(config, properties); err != nil {
		return nil, err
	}
	class, configFlag := tool.spelledIn(k.version)
	line, err := k.javaCommandLine(ctx, class, append([]string{"--bootstrap-server", address, configFlag, config}, args...)...)
	if err != nil {
		return nil, err
	}
	return clientCommand(ctx, line[0], line[1:]...)
}

// spelledIn returns the tool's class and its flag for a properties file, both
// of which changed after Kafka 3.
func (t Tool) spelledIn(version string) (class, configFlag string) {
	if strings.HasPrefix(version, "3.") {
		switch t {
		case AclCommand:
			return "kafka.admin.AclCommand", "--command-config"
		case ConfigCommand:
			return "kafka.admin.ConfigCommand", "--command-config"
		case ConsoleProducer:
			return "kafka.tools.ConsoleProducer", "--producer.config"
		case VerifiableProducer:
			return string(t), "--producer.config"
		case ConsoleConsumer, VerifiableConsumer:
			return string(t), "--consumer.config"
		}
	}
	return string(t), "--command-config"
}

// clientGroup holds the commands that callers start themselves. It lasts as
// long as this process.
var clientGroup = sync.OnceValues(newProcessGroup)

func clientCommand(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	group, err := clientGroup()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	group.add(cmd)
	return cmd, nil
}
