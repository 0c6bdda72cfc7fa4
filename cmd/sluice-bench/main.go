// Command sluice-bench measures the real sluice binary over loopback, with sign-in and full
// durability on, beside a bare floor and Alertmanager. Run it from the root of the repository.
// Every load is bounded in time or count. docs/performance.md explains the figures.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// bench is one run, with its flags.
type bench struct {
	Only     []string      `enum:"${parts}" default:"${parts}" help:"Which parts to run: ${parts}."`
	Postgres string        `placeholder:"URL" help:"A PostgreSQL server on loopback, on which a database is made and dropped."`
	For      time.Duration `default:"3s" help:"The length of one round of load. A rate is the median of three."`
	Large    int           `default:"100000" help:"The large size, to compare with 1,000."`
	Soak     time.Duration `help:"How long to keep the large queue under steady load, watching its memory."`
	Binary   string        `type:"existingfile" help:"A sluice to measure, instead of building one."`
	Nginx    string        `default:"nginx" help:"The nginx to compare the gateway with."`
	Portkey  string        `type:"existingfile" help:"The build/start-server.js of npm's @portkey-ai/gateway."`
	Vendor   string        `hidden:"" help:"Be the vendor behind the gateways, at this address."`
	Floor    string        `hidden:"" help:"Be the floor server, at this address."`
	Proxy    string        `hidden:"" help:"Be the floor's proxy, at this address, in front of --vendor."`

	ctx     context.Context
	dir     string
	cleanUp []func()
}

// parts are what a run can measure, in the order in which it does.
var parts = []struct {
	name string
	run  func(*bench) error
}{
	{"writes", (*bench).writes},
	{"alerts", (*bench).alerts},
	{"waiters", (*bench).waiters},
	{"sockets", (*bench).sockets},
	{"hook", (*bench).hook},
	{"postgres", (*bench).postgres},
	{"queue", (*bench).queueAtScale},
	{"teams", (*bench).teamsAtScale},
	{"pages", (*bench).pagesAtScale},
	{"reads", (*bench).readsAtScale},
	{"floods", (*bench).floods},
	{"holds", (*bench).holds},
	{"idle", (*bench).idle},
	{"memory", (*bench).memory},
	{"gateway", (*bench).gateway},
}

func main() {
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	b := &bench{}
	parsed := kong.Parse(b, kong.Vars{"parts": strings.Join(names, ",")})
	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run()
	stop()
	parsed.FatalIfErrorf(err)
}

// run goes on past a part that fails, and returns the errors of all.
func (b *bench) run() error {
	if b.Floor != "" {
		return serveFloor(b.ctx, b.Floor)
	}
	if b.Proxy != "" {
		return serveFloorProxy(b.ctx, b.Proxy, b.Vendor)
	}
	if b.Vendor != "" {
		return serveVendor(b.ctx, b.Vendor)
	}
	dir, err := os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b.dir = dir
	if b.Binary == "" {
		b.Binary = filepath.Join(b.dir, "sluice")
		build := exec.CommandContext(b.ctx, "go", "build", "-o", b.Binary, "./cmd/sluice")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build sluice: %w\n%s", err, out)
		}
	}
	var failures []error
	for _, part := range parts {
		if slices.Contains(b.Only, part.name) && b.ctx.Err() == nil {
			failures = append(failures, part.run(b))
			b.stopAll()
		}
	}
	return errors.Join(failures...)
}

func (b *bench) stopAll() {
	for _, stop := range slices.Backward(b.cleanUp) {
		stop()
	}
	b.cleanUp = nil
}

// report prints one figure, and whether it meets its target.
func report(what, figure, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	fmt.Printf("%-34s %-58s %s: %s\n", what, figure, target, verdict)
}

// mention prints a figure that has no target.
func mention(what, format string, args ...any) {
	fmt.Printf("%-34s %s\n", what, fmt.Sprintf(format, args...))
}

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
