package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/quickstart"
)

// stage is the quickstart, applied, with a gateway in front of it.
type stage struct {
	cli       string
	kafka     *testbed.Kafka
	workspace *testbed.Workspace
	gateway   *testbed.Gateway
	quickstart.Accounts

	cleanups []func()
}

func (s *stage) clear() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *stage) set(ctx context.Context, realServers bool) (err error) {
	fmt.Println("Building the provider and the gateway...")
	dir, err := testbed.NewTempDir("demo")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, dir.Remove)
	programs, err := testbed.BuildPrograms(ctx, dir.Path)
	if err != nil {
		return err
	}
	if s.cli, err = testbed.AnyTerraform(ctx); err != nil {
		return err
	}

	env, err := s.startServers(ctx, realServers)
	if err != nil {
		return err
	}
	if err := s.apply(ctx, programs.Mirror, env); err != nil {
		return err
	}
	key := quickstart.KeyVariable + "=" + password.Generate() + password.Generate()
	if s.gateway, err = testbed.StartGateway(ctx, programs.Gateway, append(s.kafka.EnvFor(s.Gateway), key)); err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.gateway.Kill)
	return nil
}

// startServers returns the provider's settings.
func (s *stage) startServers(ctx context.Context, realServers bool) (env []string, err error) {
	cli := filepath.Base(s.cli)
	if !realServers {
		fmt.Printf("Applying examples/quickstart with %s, on an embedded stand-in for Kafka...\n", cli)
		if s.kafka, err = testbed.StartEmbeddedKafka(ctx); err != nil {
			return nil, err
		}
		s.cleanups = append(s.cleanups, s.kafka.Stop)
		return s.kafka.Env(), nil
	}

	fmt.Printf("Applying examples/quickstart with %s, on Apache Kafka and Elasticsearch (downloaded once)...\n", cli)
	if s.kafka, err = testbed.StartKafka(ctx, testbed.KafkaOptions{}); err != nil {
		return nil, err
	}
	s.cleanups = append(s.cleanups, s.kafka.Stop)
	search, err := testbed.StartElasticsearch(ctx, testbed.ElasticsearchOptions{})
	if err != nil {
		return nil, err
	}
	s.cleanups = append(s.cleanups, search.Stop)
	return slices.Concat(s.kafka.Env(), search.Env()), nil
}

func (s *stage) apply(ctx context.Context, mirror string, env []string) error {
	root, err := testbed.ModuleRoot(ctx)
	if err != nil {
		return err
	}
	options := testbed.WorkspaceOptions{CLI: s.cli, Mirror: mirror, Source: filepath.Join(root, "examples", "quickstart"), Env: env}
	if s.workspace, err = testbed.NewWorkspace(options); err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.workspace.Remove)
	if err := s.workspace.Init(ctx); err != nil {
		return err
	}
	s.Accounts, err = quickstart.Apply(ctx, s.workspace)
	return err
}
