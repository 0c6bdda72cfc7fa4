package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// The pause before a restart doubles from the first to the longest. A run as long as that starts it over.
	firstRestartPause   = 100 * time.Millisecond
	longestRestartPause = 30 * time.Second
	// A call waits for a restart that is due this soon. Otherwise it fails at once.
	restartPatience = 2 * time.Second
	// startPatience is the least time that a program gets to answer its greeting. It may have to download itself.
	startPatience = 2 * time.Minute
)

// program is an MCP server that Sluice runs, and starts again whenever it ends or is stuck. No call outlives the
// process that it was written to, so a restart sends nothing again.
type program struct {
	link *link
	log  *slog.Logger
	// revision is the one to greet the next process with. Only supervise uses it.
	revision string
	current  atomic.Pointer[programRun]
	stop     context.CancelFunc
	stopped  chan struct{}
}

// programRun is one process of a program, from before its start.
type programRun struct {
	due time.Time
	// started is closed once session is set, or the start has failed.
	started chan struct{}
	session *mcpSession
	// over is closed once the process has ended, and the next run is the current one.
	over chan struct{}
}

func newProgramRun(pause time.Duration) *programRun {
	return &programRun{due: time.Now().Add(pause), started: make(chan struct{}), over: make(chan struct{})}
}

// superviseProgram runs a program until it is closed, or lifetime ends.
func superviseProgram(lifetime context.Context, l *link, log *slog.Logger) *program {
	ctx, stop := context.WithCancel(lifetime)
	// The older revision comes first, since some programs exit on any first message but initialize.
	p := &program{link: l, log: log, revision: olderRevision, stop: stop, stopped: make(chan struct{})}
	p.current.Store(newProgramRun(0))
	go p.supervise(ctx)
	return p
}

func (p *program) close() {
	p.stop()
	<-p.stopped
}

func (p *program) supervise(ctx context.Context) {
	defer close(p.stopped)
	pause := firstRestartPause
	for {
		run := p.current.Load()
		select {
		case <-time.After(time.Until(run.due)):
		case <-ctx.Done():
			return
		}
		why := p.runOnce(ctx, run)
		if ctx.Err() != nil {
			return
		}
		if time.Since(run.due) >= longestRestartPause {
			pause = firstRestartPause
		}
		p.link.health.stopped.Store(why)
		p.log.Warn("an MCP server is not running, and will be started again", "cause", why, "pause", pause.String())
		p.current.Store(newProgramRun(pause))
		if run.session == nil {
			close(run.started)
		}
		close(run.over)
		pause = min(2*pause, longestRestartPause)
	}
}

// runOnce returns when the process has ended, and says why in words that hold no secret.
func (p *program) runOnce(ctx context.Context, run *programRun) (why string) {
	child, err := startProcess(p.link, p.log)
	if err != nil {
		return err.Error()
	}
	session := newMCPSession(p.link, p.log)
	greeting, cancel := context.WithTimeout(ctx, max(startPatience, p.link.Timeout.Std()))
	defer cancel()
	err = session.open(greeting, child, p.revision)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		p.revision = "" // It may know only the newer revision.
	}
	if errors.Is(err, context.DeadlineExceeded) {
		child.stop()
		return "it did not answer as an MCP server in time"
	}
	if err != nil {
		return child.stop() + " before it was ready"
	}
	run.session = session
	p.link.health.stopped.Store("")
	close(run.started)
	stuck := watchSession(ctx, session)
	why = child.stop()
	_ = session.client.Close()
	if stuck {
		return "it stopped answering"
	}
	return why
}

// watchSession returns when a program's session or ctx has ended, or when the program is stuck.
// It pings only after a request has gone unanswered, so a healthy program hears nothing from it.
func watchSession(ctx context.Context, session *mcpSession) (stuck bool) {
	for {
		select {
		case <-session.tap.ended:
			return false
		case <-ctx.Done():
			return false
		case <-session.unanswered:
			if session.isStuck(ctx) {
				return true
			}
		}
	}
}

// session waits for a process that is starting, or is about to.
func (p *program) session(ctx context.Context) (*mcpSession, error) {
	for {
		run := p.current.Load()
		if time.Until(run.due) > restartPatience {
			return nil, p.notRunning()
		}
		if err := p.await(ctx, run.started); err != nil {
			return nil, err
		}
		if run.session != nil && !run.session.hasEnded() {
			return run.session, nil
		}
		if err := p.await(ctx, run.over); err != nil {
			return nil, err
		}
		if run.session == nil {
			return nil, p.notRunning()
		}
	}
}

func (p *program) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-p.stopped:
		return errors.New("this server is stopping")
	case <-ctx.Done():
		return errors.New("its program is not ready yet")
	}
}

func (p *program) notRunning() error {
	return errors.New("its program is not running: " + p.link.health.whyStopped())
}
