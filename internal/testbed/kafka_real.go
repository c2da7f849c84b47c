package testbed

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// The versions of Apache Kafka that Sluice is tested with.
const (
	DefaultKafkaVersion = "4.4.0"
	OldestKafkaVersion  = "3.9.1"
)

const clusterID = "c2x1aWNlLXRlc3RiZWQtMQ"

// KafkaOptions shape a real cluster. The zero value is one broker.
type KafkaOptions struct {
	Brokers    int
	Racks      []string          // Given to the brokers in turn.
	Version    string            // DefaultKafkaVersion if empty.
	Properties map[string]string // Broker settings, which win over the testbed's.
	TLS        bool              // Adds the listeners of KafkaTLS.
	// Advertised, if set, has the address that each broker gives out in place of its Bootstrap one, such as a proxy's.
	Advertised []string
}

// A broker is one node of a real cluster, and a controller too.
type broker struct {
	id      int
	ports   portBlock
	config  string
	process *process
}

func (b *broker) kill() {
	if b.process != nil {
		b.process.kill()
	}
}

// StartKafka starts real Apache Kafka, installing it first if needed.
func StartKafka(ctx context.Context, options KafkaOptions) (*Kafka, error) {
	k, err := newKafka(cmp.Or(options.Version, DefaultKafkaVersion))
	if err != nil {
		return nil, err
	}
	if err := k.start(ctx, options); err != nil {
		k.Stop()
		return nil, err
	}
	return k, nil
}

func (k *Kafka) start(ctx context.Context, options KafkaOptions) error {
	for id := range max(options.Brokers, 1) {
		ports, err := reservePorts()
		if err != nil {
			return err
		}
		k.brokers = append(k.brokers, &broker{id: id, ports: ports, config: filepath.Join(k.dir.Path, fmt.Sprintf("broker-%d.properties", id))})
		k.Bootstrap = append(k.Bootstrap, clientListener.address(ports))
	}
	if options.TLS {
		var err error
		if k.TLS, err = k.newTLS(); err != nil {
			return err
		}
	}
	starts, ctx := errgroup.WithContext(ctx)
	for _, b := range k.brokers {
		starts.Go(func() error {
			if err := writeProperties(b.config, k.brokerProperties(b, options)); err != nil {
				return err
			}
			if err := k.formatStorage(ctx, b); err != nil {
				return err
			}
			return k.launch(ctx, b, len(k.brokers))
		})
	}
	return starts.Wait()
}

func (k *Kafka) formatStorage(ctx context.Context, b *broker) error {
	admin := fmt.Sprintf("=[name=%s,password=%s]", k.Admin.Username, k.Admin.Password)
	line, err := k.javaCommandLine(ctx, "kafka.tools.StorageTool", "format", "--cluster-id", clusterID, "--config", b.config,
		"--add-scram", "SCRAM-SHA-512"+admin, "--add-scram", "SCRAM-SHA-256"+admin)
	if err != nil {
		return err
	}
	_, err = run(ctx, exec.Command(line[0], line[1:]...))
	return err
}

// launch starts b, and waits until it lists itself among at least that many brokers.
func (k *Kafka) launch(ctx context.Context, b *broker, atLeast int) error {
	line, err := k.javaCommandLine(ctx, "kafka.Kafka", b.config)
	if err != nil {
		return err
	}
	b.process, err = startProcess(fmt.Sprintf("Kafka broker %d", b.id), exec.Command(line[0], line[1:]...))
	if err != nil {
		return err
	}
	return b.process.awaitReady(ctx, func(ctx context.Context) error {
		known, err := brokersKnownTo(ctx, k.Bootstrap[b.id], k.Admin)
		if err != nil {
			return err
		}
		if len(known) < atLeast || !slices.Contains(known, int32(b.id)) {
			return fmt.Errorf("it knows only brokers %v", known)
		}
		return nil
	})
}

// KillBroker ends one broker of a real cluster as a crash would.
func (k *Kafka) KillBroker(id int) error {
	if id < 0 || id >= len(k.brokers) {
		return fmt.Errorf("the cluster has no real broker %d", id)
	}
	k.brokers[id].kill()
	return nil
}

// RestartBroker kills a broker if it still runs, starts it with the same data
// and addresses, and waits until it serves again.
func (k *Kafka) RestartBroker(ctx context.Context, id int) error {
	if err := k.KillBroker(id); err != nil {
		return err
	}
	return k.launch(ctx, k.brokers[id], 1)
}

// javaCommandLine runs a class from the jars of the cluster's version.
func (k *Kafka) javaCommandLine(ctx context.Context, class string, args ...string) ([]string, error) {
	return kafkaCommandLine(ctx, k.version, k.dir.Path, class, args)
}

func kafkaCommandLine(ctx context.Context, version, tempDir, class string, args []string) ([]string, error) {
	jars, err := cached(ctx, "kafka-"+version, func(dir string) error {
		return mavenGet(ctx, "copy-dependencies", dir,
			artifact{Group: "org.apache.kafka", Name: "kafka_2.13", Version: version},
			artifact{Group: "org.apache.kafka", Name: "kafka-tools", Version: version},
			artifact{Group: "org.apache.kafka", Name: "kafka-streams", Version: version},
			artifact{Group: "org.slf4j", Name: "slf4j-simple", Version: "1.7.36"})
	})
	if err != nil {
		return nil, err
	}
	java, err := findJava(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat([]string{java.java()}, quickJVM, []string{
		"-Xmx512m", "-Djava.io.tmpdir=" + tempDir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(jars, "*"), class,
	}, args), nil
}
