package acctest

import (
	"context"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// Each of these returns a path, and installs or builds what is there on first use.
var (
	// Terraform is the pinned terraform.
	Terraform = shared(testbed.Terraform)
	// OpenTofu is the pinned tofu.
	OpenTofu = shared(testbed.OpenTofu)
	// ProviderMirror is a filesystem mirror with this checkout's provider.
	ProviderMirror = shared(func(ctx context.Context) (string, error) { return testbed.BuildProvider(ctx, suite.dir.Path) })
	// GatewayBinary is this checkout's gateway.
	GatewayBinary = shared(func(ctx context.Context) (string, error) { return testbed.BuildGateway(ctx, suite.dir.Path) })
)

// PluginTesting prepares terraform-plugin-testing to run cli, which is
// Terraform(t) or OpenTofu(t), and sets env for the provider under test.
// The provider is served under its real source, sluice.local/sluice/sluice,
// which a configuration with a terraform block of its own has to name.
func PluginTesting(t testing.TB, cli string, env ...string) {
	t.Helper()
	isolation, err := testbed.IsolateTerraform(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	Setenv(t, isolation...)
	Setenv(t, "TF_ACC=1", "TF_ACC_TERRAFORM_PATH="+cli,
		"TF_ACC_PROVIDER_HOST=sluice.local", "TF_ACC_PROVIDER_NAMESPACE=sluice")
	Setenv(t, env...)
}

// Workspace copies a folder of HCL and runs init there, with this checkout's
// provider. It is removed with the test.
func Workspace(t testing.TB, cli, source string, env ...string) *testbed.Workspace {
	t.Helper()
	workspace, err := testbed.NewWorkspace(testbed.WorkspaceOptions{CLI: cli, Mirror: ProviderMirror(t), Source: source, Env: env})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(workspace.Remove)
	if err := workspace.Init(t.Context()); err != nil {
		t.Fatal(err)
	}
	return workspace
}

// Gateway runs this checkout's gateway until the test ends. The test fails if
// the gateway does not then exit cleanly, and a failed test shows its log.
func Gateway(t testing.TB, env []string, args ...string) *testbed.Gateway {
	t.Helper()
	gateway, err := testbed.StartGateway(t.Context(), GatewayBinary(t), env, args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := gateway.Stop(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Logf("the gateway's log:\n%s", gateway.Log())
		}
	})
	return gateway
}
