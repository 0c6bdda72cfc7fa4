// Package probe makes the commands and HTTP requests that a plan names, within the plan's hosts.
package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/lab/internal/proc"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const (
	defaultTimeout = duration.Duration(30 * time.Second)
	maxOutput      = 4 << 20
)

var errTooLong = errors.New("its output is longer than 4 MiB")

// Caller makes calls on behalf of one run.
type Caller struct {
	Dir       string
	Hosts     Hosts
	Variables *Variables
	Own       map[string]string // the run's own variables
	Worker    func() any        // gives what a probe of the worker reads, as a JSON tree
}

// Reply is what a call answered.
type Reply struct {
	Status int // the exit code or HTTP status
	Output []byte
	// Failure is set if the status is not one of success. It is for the terminal, never for evidence.
	Failure error
}

// Call makes a call. An error means that there was no answer at all.
func (c Caller) Call(ctx context.Context, call plan.Call) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout.Or(defaultTimeout))
	defer cancel()
	body, err := c.Expand(call.Body)
	if err != nil {
		return Reply{}, err
	}
	if strings.HasPrefix(call.URL, "tcp://") {
		return c.connect(ctx, call.URL)
	}
	if call.URL != "" {
		return c.request(ctx, call, body)
	}
	return c.command(ctx, call, body)
}

// connect opens a TCP connection, and closes it again with nothing sent.
func (c Caller) connect(ctx context.Context, address string) (Reply, error) {
	address, err := c.Expand(address)
	if err != nil {
		return Reply{}, err
	}
	parsed, err := c.Hosts.ParseURL(address, "tcp")
	if err != nil {
		return Reply{}, err
	}
	connection, err := c.Hosts.Dial(ctx, "tcp", parsed.Host)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Output: []byte("open")}, connection.Close()
}

func (c Caller) command(ctx context.Context, call plan.Call, input string) (Reply, error) {
	words, err := c.ExpandAll(call.Command)
	if err != nil {
		return Reply{}, err
	}
	env, err := c.Environment(call.Env)
	if err != nil {
		return Reply{}, err
	}
	var output, stderr boundedBuffer
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = env
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &output
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // it may leave something running that holds its output open
	proc.Confine(cmd)
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return Reply{}, fmt.Errorf("%s: %w", words[0], cmp.Or(ctx.Err(), err))
	}
	reply := Reply{Status: cmd.ProcessState.ExitCode(), Output: output.kept.Bytes()}
	if reply.Status != 0 {
		reply.Failure = fmt.Errorf("%s exited with %d%s", words[0], reply.Status, lastLine(stderr.kept.String()))
	}
	return reply, output.err
}

// lastLine quotes the last line of what a command wrote to standard error, if anything.
func lastLine(stderr string) string {
	stderr = strings.TrimSpace(stderr)
	if stderr == "" {
		return ""
	}
	return fmt.Sprintf(": %.200q", stderr[strings.LastIndexByte(stderr, '\n')+1:])
}

func (c Caller) request(ctx context.Context, call plan.Call, body string) (Reply, error) {
	request, err := c.newRequest(ctx, call, body)
	if err != nil {
		return Reply{}, err
	}
	client := http.Client{
		Transport:     c.Hosts.Transport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return Reply{}, failed.Err // without the address, which may hold a token
	}
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	reply := Reply{Status: response.StatusCode}
	if reply.Status/100 != 2 {
		reply.Failure = fmt.Errorf("the answer was HTTP %d", reply.Status)
	}
	reply.Output, err = io.ReadAll(io.LimitReader(response.Body, maxOutput+1))
	if len(reply.Output) > maxOutput {
		return Reply{}, errTooLong
	}
	return reply, err
}

func (c Caller) newRequest(ctx context.Context, call plan.Call, body string) (*http.Request, error) {
	address, err := c.Expand(call.URL)
	if err != nil {
		return nil, err
	}
	if _, err := c.Hosts.ParseURL(address, "http", "https"); err != nil {
		return nil, err
	}
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	method = strings.ToUpper(cmp.Or(call.Method, method))
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if json.Valid([]byte(body)) {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range call.Headers {
		value, err = c.Expand(value)
		if err != nil {
			return nil, err
		}
		request.Header.Set(name, value)
	}
	return request, nil
}

// boundedBuffer keeps the start of an output, and lets the writer go on.
type boundedBuffer struct {
	kept bytes.Buffer
	err  error
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	room := maxOutput - b.kept.Len()
	if len(data) > room {
		b.err = errTooLong
	}
	b.kept.Write(data[:min(len(data), room)])
	return len(data), nil
}
