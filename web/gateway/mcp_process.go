package gateway

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitPatience is how long a process gets to end after its input is closed, and again after SIGTERM.
const exitPatience = time.Second

// inheritedVariables is all that a program gets of Sluice's environment. The rest may be Sluice's own settings,
// or the credentials of other upstreams.
var inheritedVariables = []string{"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"}

// process is a running MCP server, and the connection to it. The SDK's own transport for commands would not do:
// it cannot say whether a failed write sent anything, a write to a stuck program never ends, one stray line of
// output breaks it, and it leaves behind the programs that a launcher such as npx has started.
type process struct {
	command *exec.Cmd
	log     *slog.Logger
	secrets secrets
	timeout time.Duration

	input, output *os.File
	lines         *bufio.Reader
	// writing is a lock that a context can give up on.
	writing chan struct{}
	exited  chan struct{}
	// stop ends the process and all that it has started, and says how it ended. It may be called more than once.
	stop func() string
}

// startProcess starts an upstream's command. The text of an error is safe to show.
func startProcess(l *link, log *slog.Logger) (*process, error) {
	command := exec.Command(l.Command[0], l.Command[1:]...)
	command.Env = environmentOf(l)
	startOwnGroup(command)

	// These pipes are not the command's own, which Wait would close before their last lines were read.
	childInput, input, inputErr := os.Pipe()
	output, childOutput, outputErr := os.Pipe()
	stderr, childStderr, stderrErr := os.Pipe()
	defer closeFiles(childInput, childOutput, childStderr)
	command.Stdin, command.Stdout, command.Stderr = childInput, childOutput, childStderr
	err := errors.Join(inputErr, outputErr, stderrErr)
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		closeFiles(input, output, stderr)
		log.Warn("an MCP server could not be started", "error", l.secrets.hideInText(err.Error()))
		return nil, describeStartFailure(err)
	}

	p := &process{command: command, log: log, secrets: l.secrets, timeout: l.Timeout.Std()}
	p.input, p.output = input, output
	p.lines = bufio.NewReader(output)
	p.writing = make(chan struct{}, 1)
	p.exited = make(chan struct{})
	p.stop = sync.OnceValue(p.end)
	go p.watch(stderr)
	return p, nil
}

func environmentOf(l *link) []string {
	environment := []string{} // With nil, the program would get everything.
	for _, name := range inheritedVariables {
		if value, found := os.LookupEnv(name); found {
			environment = append(environment, name+"="+value)
		}
	}
	for name, value := range l.Env {
		environment = append(environment, name+"="+value) // Of two with one name, the later counts.
	}
	return environment
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func describeStartFailure(err error) error {
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return errors.New("its command was not found")
	case errors.Is(err, fs.ErrPermission):
		return errors.New("the server is not allowed to run its command")
	default:
		return errors.New("its command could not be run")
	}
}

// watch logs the process's standard error, and cleans up after it has exited.
func (p *process) watch(stderr *os.File) {
	var logging sync.WaitGroup
	logging.Go(func() { p.logLines(stderr) })
	_ = p.command.Wait() // The process's state says how it ended.
	signalGroup(p.command.Process, syscall.SIGKILL)
	// Something that has left the group may still hold the pipes open.
	deadline := time.Now().Add(exitPatience)
	_ = p.output.SetReadDeadline(deadline)
	_ = stderr.SetReadDeadline(deadline)
	logging.Wait()
	closeFiles(stderr)
	close(p.exited)
}

// logLines hides the secrets before it splits the lines, since a secret may cross the end of a line or of a piece.
func (p *process) logLines(stderr io.Reader) {
	lines := bufio.NewReader(p.secrets.hideInStream(stderr))
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		if len(line) > 0 {
			p.log.Info("an MCP server wrote to standard error", "line", string(line))
		}
	}
}

func (p *process) end() string {
	closeFiles(p.input)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-p.exited:
		case <-time.After(exitPatience):
			signalGroup(p.command.Process, signal)
		}
	}
	<-p.exited
	closeFiles(p.output)
	return "it ended with " + p.command.ProcessState.String()
}

func (p *process) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p *process) SessionID() string { return "" }

func (p *process) Close() error {
	p.stop()
	return nil
}

// Read skips lines that are not messages, such as the banners that many programs print.
func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for {
		var line messageBuffer
		_, readErr := line.addLine(p.lines)
		if message, err := jsonrpc.DecodeMessage(line.message(p.log)); err == nil {
			return message, nil
		}
		if readErr != nil {
			return nil, io.EOF
		}
	}
}

// Write sends one message. A program acts only on a whole line, so one that fails has surely not been sent,
// unless nothing but the line's end was missing.
func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return &sendError{cause: err}
	}
	unlock, err := acquireLock(ctx, p.writing)
	if err != nil {
		return &sendError{cause: err}
	}
	defer unlock()
	if err := ctx.Err(); err != nil {
		return &sendError{cause: err}
	}
	// A caller that leaves does not cut a line short, since other agents' calls would be lost with the process.
	_ = p.input.SetWriteDeadline(time.Now().Add(p.timeout))
	written, err := p.input.Write(append(data, '\n'))
	if err == nil {
		return nil
	}
	// The program has stopped reading, and after half a line nothing more could be sent.
	go p.stop()
	return &sendError{cause: err, connected: written >= len(data)}
}
