package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The versions of the search servers that Sluice is tested with.
const (
	ElasticsearchVersion = "8.19.7"
	OpenSearchVersion    = "2.19.1"
)

// Search is a running Elasticsearch or OpenSearch of one node.
type Search struct {
	URL string
	// The accounts are empty unless the server asks for basic auth. Observer
	// can see the settings and statistics of the indices observed-*, and nothing else.
	Admin, Observer Account

	home    *TempDir
	ports   portBlock
	process *process
}

// ElasticsearchOptions shape an Elasticsearch. The zero value has no sign-in.
type ElasticsearchOptions struct {
	BasicAuth bool
}

// A searchProduct is what differs between the two servers.
type searchProduct struct {
	name         string // Also names its launcher and its settings file.
	envPrefix    string
	distribution string // In the cache.
	settings     []string
	basicAuth    bool
}

// StartElasticsearch starts Elastic's minimal distribution, which has no
// GET / and cannot create API keys.
func StartElasticsearch(ctx context.Context, options ElasticsearchOptions) (*Search, error) {
	name := "elasticsearch-" + ElasticsearchVersion
	dir, err := cached(ctx, name, func(dir string) error {
		return mavenGet(ctx, "unpack-dependencies", dir, artifact{
			Group: "org.elasticsearch.distribution.integ-test-zip", Name: "elasticsearch", Version: ElasticsearchVersion, Type: "zip",
		})
	})
	if err != nil {
		return nil, err
	}
	product := searchProduct{
		name: "elasticsearch", envPrefix: "ES", distribution: filepath.Join(dir, name),
		settings: []string{fmt.Sprint("xpack.security.enabled: ", options.BasicAuth)}, basicAuth: options.BasicAuth,
	}
	return startSearch(ctx, product)
}

// StartOpenSearch starts OpenSearch, without sign-in.
func StartOpenSearch(ctx context.Context) (*Search, error) {
	prefix, err := condaPackage(ctx, "opensearch", OpenSearchVersion)
	if err != nil {
		return nil, err
	}
	return startSearch(ctx, searchProduct{name: "opensearch", envPrefix: "OPENSEARCH", distribution: filepath.Join(prefix, "libexec", "opensearch")})
}

func startSearch(ctx context.Context, product searchProduct) (*Search, error) {
	ports, err := reservePorts()
	if err != nil {
		return nil, err
	}
	home, err := NewTempDir(product.name)
	if err != nil {
		ports.release()
		return nil, err
	}
	s := &Search{URL: "http://" + ports.address(0), home: home, ports: ports}
	if product.basicAuth {
		s.Admin, s.Observer = newAccount("admin"), newAccount("observer")
	}
	if err := s.start(ctx, product); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Search) start(ctx context.Context, product searchProduct) error {
	if err := s.install(product); err != nil {
		return err
	}
	user, err := handToServerUser(s.home.Path)
	if err != nil {
		return err
	}
	java, err := user.reachableJava(ctx, s.home.Path)
	if err != nil {
		return err
	}
	script := func(name string, args ...string) *exec.Cmd {
		cmd := user.command(filepath.Join(s.home.Path, "bin", name), args...)
		cmd.Dir = s.home.Path
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"),
			"HOME=" + s.home.Path,
			product.envPrefix + "_JAVA_HOME=" + java.home(),
			product.envPrefix + "_TMPDIR=" + filepath.Join(s.home.Path, "tmp"),
			product.envPrefix + "_JAVA_OPTS=-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:-AlwaysPreTouch",
		}
		return cmd
	}
	if product.basicAuth {
		for role, account := range map[string]Account{"superuser": s.Admin, "observer": s.Observer} {
			if _, err := run(ctx, script("elasticsearch-users", "useradd", account.Username, "-p", account.Password, "-r", role)); err != nil {
				return err
			}
		}
	}
	if s.process, err = startProcess(product.name, script(product.name)); err != nil {
		return err
	}
	return s.process.awaitReady(ctx, func(ctx context.Context) error {
		return probeHTTP(ctx, s.URL+"/_cluster/health?wait_for_status=yellow", s.Admin)
	})
}

// install gives the server a home of its own: it writes there, and its user
// may be unable to read the cache.
func (s *Search) install(product searchProduct) error {
	if err := os.CopyFS(s.home.Path, os.DirFS(product.distribution)); err != nil {
		return fmt.Errorf("copying %s: %w", product.name, err)
	}
	for _, folder := range []string{"logs", "plugins", "tmp"} {
		if err := os.MkdirAll(filepath.Join(s.home.Path, folder), 0o755); err != nil {
			return err
		}
	}
	if product.basicAuth {
		role := `observer: {indices: [{names: ["observed-*"], privileges: [view_index_metadata, monitor]}]}`
		if err := os.WriteFile(filepath.Join(s.home.Path, "config", "roles.yml"), []byte(role), 0o644); err != nil {
			return err
		}
	}
	settings := slices.Concat(product.settings, []string{
		"discovery.type: single-node",
		"network.host: 127.0.0.1",
		fmt.Sprint("http.port: ", s.ports.first),
		fmt.Sprint("transport.port: ", s.ports.first+1),
		"cluster.routing.allocation.disk.threshold_enabled: false",
	})
	return os.WriteFile(filepath.Join(s.home.Path, "config", product.name+".yml"), []byte(strings.Join(settings, "\n")), 0o644)
}

// Env returns the variables that connect the provider.
func (s *Search) Env() []string {
	env := []string{"SLUICE_ELASTICSEARCH_ADDRESSES=" + s.URL}
	if s.Admin != (Account{}) {
		env = append(env, "SLUICE_ELASTICSEARCH_USERNAME="+s.Admin.Username, "SLUICE_ELASTICSEARCH_PASSWORD="+s.Admin.Password)
	}
	return env
}

// Stop ends the server and removes its files.
func (s *Search) Stop() {
	if s.process != nil {
		s.process.kill()
	}
	s.ports.release()
	s.home.Remove()
}
