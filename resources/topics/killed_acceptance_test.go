//go:build acceptance

package topics_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

// generation is a configuration that differs from the one before by every kind of
// change. Its resources are labelled by kind and by the last part of their id.
type generation struct {
	tenant string
	n      int
}

func (g generation) retention() string { return strconv.Itoa(86_400_000 + g.n) }
func (g generation) validation() bool  { return g.n%2 == 1 }
func (g generation) fresh() string     { return fmt.Sprintf("g%d", g.n) }

func (g generation) hcl() string {
	return fmt.Sprintf(`
		resource "sluice_stream" "kept" {
		  tenant          = %[1]q
		  data_integrator = "kept"
		  partitions      = %[2]d
		  retention_ms    = %[3]s
		  validation      = %[4]t
		}
		resource "sluice_topic" "kept" {
		  name       = "%[1]s.kept"
		  partitions = %[2]d
		  config     = { "retention.ms" = %[3]s }
		}
		resource "sluice_stream" %[5]q {
		  tenant          = %[1]q
		  data_integrator = %[5]q
		  partitions      = 1
		  retention_ms    = %[3]s
		}
		resource "sluice_topic" %[5]q {
		  name       = "%[1]s.%[5]s"
		  partitions = 1
		  config     = { "retention.ms" = %[3]s }
		}`, g.tenant, g.n+1, g.retention(), g.validation(), g.fresh())
}

func (g generation) streamTopic(rest string) string { return "ingest." + g.tenant + "." + rest }

// expect checks that the cluster has exactly this generation's topics.
func (g generation) expect(t *testing.T, operator *topictest.Operator) {
	t.Helper()
	partitions := map[string]int{
		g.tenant + ".kept": g.n + 1, g.streamTopic("kept.in"): g.n + 1, g.streamTopic("kept.notification"): 1,
		g.tenant + "." + g.fresh(): 1, g.streamTopic(g.fresh() + ".in"): 1, g.streamTopic(g.fresh() + ".notification"): 1,
	}
	if g.validation() {
		partitions[g.streamTopic("kept.out")], partitions[g.streamTopic("kept.invalid")] = g.n+1, 1
	} else {
		expectGone(t, operator, g.streamTopic("kept.out"), g.streamTopic("kept.invalid"))
	}
	for name, count := range partitions {
		expectTopic(t, operator, name, count, settings{"retention.ms": g.retention()})
	}
	last := generation{g.tenant, g.n - 1}.fresh()
	expectGone(t, operator, g.tenant+"."+last, g.streamTopic(last+".in"), g.streamTopic(last+".notification"))
}

var namedImport = regexp.MustCompile(`(terraform state rm [^{]*)?import \{ to = (\w+)\.<name> id = "([^"]*[./](\w+))" \}`)

// converge applies, and if that fails, follows the errors' instructions once.
func (p project) converge() (imports int) {
	p.t.Helper()
	result, err := p.Apply(p.t.Context())
	if err == nil {
		return 0
	}
	failures := strings.Split(unwrapped(result.Output), "Error: ")[1:]
	for _, failure := range failures {
		failure, _, _ = strings.Cut(failure, "Warning: ")
		match := namedImport.FindStringSubmatch(failure)
		if match == nil {
			p.t.Fatalf("an error names no import:\n%s", result.Output)
		}
		address, id := match[2]+"."+match[4], match[3]
		if match[1] != "" {
			p.run("state rm "+address, 0)
		}
		p.run("import "+address+" "+id, 0)
	}
	p.applies()
	return len(failures)
}

// awaitFirstChange returns once an apply of this generation has added or removed a partition.
func (g generation) awaitFirstChange(t *testing.T, operator *topictest.Operator) {
	last := generation{g.tenant, g.n - 1}.fresh()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(2 * time.Millisecond) {
		if len(operator.Layout(g.tenant+".kept").Partitions) > g.n || len(operator.Layout(g.streamTopic("kept.in")).Partitions) > g.n ||
			operator.Exists(g.tenant+"."+g.fresh()) || operator.Exists(g.streamTopic(g.fresh()+".in")) ||
			!operator.Exists(g.tenant+"."+last) || !operator.Exists(g.streamTopic(last+".in")) {
			return
		}
	}
	t.Fatal("the apply changes nothing")
}

// applyKilledAfter applies the saved plan, and kills Terraform and the provider that long after
// begun has returned. Most of an apply's time is its start, where a kill proves nothing.
func (p project) applyKilledAfter(delay time.Duration, begun func()) (took time.Duration, killed bool) {
	ctx, kill := context.WithCancel(p.t.Context())
	defer kill()
	ended := make(chan error, 1)
	go func() {
		_, err := p.Apply(ctx, "-parallelism=2", "saved")
		ended <- err
	}()
	begun()
	start := time.Now()
	defer time.AfterFunc(delay, kill).Stop()
	err := <-ended
	if err != nil && ctx.Err() == nil {
		p.t.Fatal(err)
	}
	return time.Since(start), err != nil
}

// restoreTornState does what a user must if the kill fell after Terraform's local backend
// had truncated its file, and before it had written it again.
func (p project) restoreTornState() {
	p.t.Helper()
	if state, err := p.ReadFile("terraform.tfstate"); err == nil && json.Valid([]byte(state)) {
		return
	}
	p.t.Log("the kill tore the state file")
	backup, err := p.ReadFile("terraform.tfstate.backup")
	if err := errors.Join(err, p.WriteFile("terraform.tfstate", backup)); err != nil {
		p.t.Fatal(err)
	}
}

func TestKilledApplyConverges(t *testing.T) {
	t.Parallel()
	const kills, seed = 20, 1
	random := rand.New(rand.NewPCG(seed, 0))
	kafka := acctest.Kafka(t)
	operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), kafka.Env())
	g := generation{tenant: acctest.Name("killed")}
	p.configure(g.hcl()).applies()
	holders := []string{g.tenant + ".kept", g.streamTopic("kept.in")}
	for _, name := range holders {
		operator.Write(name, 10, 0)
	}

	// An apply that outruns its kill is timed instead, and the first always does.
	killed, imports, duration := 0, 0, time.Duration(0)
	for killed < kills {
		g.n++
		p.configure(g.hcl()).run("plan -out=saved", 0)
		delay := time.Minute
		if duration > 0 {
			delay = time.Duration(random.Float64() * float64(duration))
		}
		if took, wasKilled := p.applyKilledAfter(delay, func() { g.awaitFirstChange(t, operator) }); wasKilled {
			killed++
		} else {
			duration = took
		}

		p.restoreTornState()
		imports += p.converge()
		p.plansNothing()
		g.expect(t, operator)
		for _, name := range holders {
			expectRecords(t, operator, name, 10)
		}
	}
	if imports == 0 {
		t.Error("no kill fell between a creation and its record")
	}
	t.Logf("%d kills in %d applies needed %d imports", killed, g.n, imports)
}
