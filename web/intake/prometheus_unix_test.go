//go:build unix

package intake_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

const prometheusConfig = `
global: {evaluation_interval: 250ms}
rule_files: [rules.yml]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
`

const prometheusRules = `
groups: [{name: always, rules: [{alert: DiskFull, expr: vector(1), labels: {severity: page}}]}]
`

// startPrometheus runs the real one on loopback until the test ends. It has one alert, which always fires, and which
// Alertmanager resolves by itself when it has not been refreshed for a second.
func startPrometheus(t *testing.T, f fixture, alertmanager string) *os.Process {
	t.Helper()
	program := testenv.Program(t, "prometheus")
	dir := t.TempDir()
	config := filepath.Join(dir, "prometheus.yml")
	f.OK(os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, alertmanager), 0o600))
	f.OK(os.WriteFile(filepath.Join(dir, "rules.yml"), []byte(prometheusRules), 0o600))

	command := exec.CommandContext(t.Context(), program, "--config.file="+config, "--storage.tsdb.path="+dir,
		"--web.listen-address=127.0.0.1:0", "--rules.alert.resend-delay=100ms", "--log.level=error")
	command.Stderr = t.Output()
	f.OK(command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // The test's context has killed it.
	return command.Process
}

func TestAnAlertThatOutlastsAPauseOfARealPrometheusReopensItsIncident(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.Policy("incidents: {reopen_after: 2s}")
	prometheus := startPrometheus(t, f, startAlertmanager(t, f))

	// On a busy machine Prometheus may also pause by itself, so time passes for as long as the alert should fire.
	await := func(state client.IncidentState, step time.Duration) (found client.IncidentAlert, episode int) {
		testenv.Eventually(t, "an incident that is "+string(state), func() bool {
			time.Sleep(50 * time.Millisecond) // Prometheus takes seconds to start.
			f.Clock.Advance(step)
			all := f.incidents()
			return len(all) == 1 && all[0].State == state
		})
		i := f.incidents()[0]
		for alert, err := range f.Client(f.operator).IncidentAlerts(t.Context(), i.ID) {
			f.OK(err)
			found = alert
		}
		return found, i.Episode
	}
	await(client.IncidentOpen, time.Second)
	f.OK(prometheus.Signal(syscall.SIGSTOP))
	before, paused := await(client.IncidentResolved, 0)
	f.Clock.Advance(3 * time.Second)
	f.OK(prometheus.Signal(syscall.SIGCONT))
	after, resumed := await(client.IncidentOpen, time.Second)

	if !after.StartsAt.Equal(before.StartsAt) || after.StartsAt.IsZero() || resumed <= paused {
		t.Errorf("episode %d began at %s, and episode %d at %s", paused, before.StartsAt, resumed, after.StartsAt)
	}
}
