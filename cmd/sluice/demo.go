package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/lab/sample"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web"
)

//go:embed demo_policy.yaml
var demoPolicy string

// demo is the real server with sample workflows beside it. Only people and tokens are made
// directly: everything that the pages show comes through the public API.
type demo struct {
	q     *queue.Queue
	admin *client.Client // acts as the person who sets things up
	dir   string         // for files that go when the demo does
}

// story is one part of the demo. It runs until its work is done or ctx ends.
type story struct {
	policy string // the top-level sections that it adds to the demo's policy
	run    func(ctx context.Context, d demo) error
}

var stories = []story{studioStory, invoiceStory, outageStory, notificationStory, connectStory, experimentStory}

var studioStory = story{run: func(ctx context.Context, d demo) error {
	shots, shotsErr := d.machine(ctx, "shot-agent", policy.Agent)
	release, releaseErr := d.machine(ctx, "release-agent", policy.Agent)
	if err := errors.Join(shotsErr, releaseErr); err != nil {
		return err
	}
	return sample.Studio{Shots: shots, Release: release, Say: d.narrator("studio")}.Run(ctx)
}}

func (c serveCommand) runDemo(ctx context.Context) error {
	listener, err := listenOnLoopback(ctx, c.Listen)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sluice-demo-")
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer os.RemoveAll(dir)
	// Whatever the flags and the environment say, the demo touches no real database and makes no public link.
	throwaway := serveCommand{databaseFlags: databaseFlags{Data: dir}}
	guide := new(demoGuide)
	run := func(ctx context.Context, q *queue.Queue) error { return demo{q: q, dir: dir}.run(ctx, guide) }
	return throwaway.serve(ctx, listener, run, web.WithTour(guide.stops()))
}

func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	if host, _, _ := net.SplitHostPort(address); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("the demo listens only on loopback, such as %s, since its link signs anybody in", defaultListen)
	}
	listener, err := listen(ctx, address)
	if err != nil && address == defaultListen {
		return listen(ctx, "127.0.0.1:0")
	}
	return listener, err
}

func (d demo) run(ctx context.Context, guide *demoGuide) error {
	you, youErr := d.person(ctx, "you")
	colleague, colleagueErr := d.person(ctx, "colleague")
	_, setUpErr := d.person(ctx, "set-up")
	token, tokenErr := d.q.Accounts.CreateToken(ctx, d.local(), account.NewToken{Name: "set-up", Person: "set-up"})
	if err := errors.Join(youErr, colleagueErr, setUpErr, tokenErr); err != nil {
		return err
	}
	d.admin = client.New(d.q.PublicURL, token)
	guide.sluice.Store(d.admin)
	source := demoPolicy
	for _, s := range stories {
		source += s.policy
	}
	if err := d.admin.ApplyPolicy(ctx, []byte(source)); err != nil {
		return err
	}
	say("\nThis is a demo: its data goes when you press Ctrl-C. Sign in with this link:\n\n  %s\n", you)
	say("Where two people must agree, be the second in a private window:\n\n  %s\n", colleague)
	say("A tour in the console shows all of it in five minutes. The agents say here what they do.\n")

	var running sync.WaitGroup
	for _, s := range stories {
		running.Go(func() {
			if err := s.run(ctx, d); err != nil && ctx.Err() == nil {
				say("A sample workflow stopped: %v", err) // it may have been told to: a halt, a revoked token
			}
		})
	}
	running.Wait()
	return nil
}

func (demo) local() policy.Actor { return policy.LocalActor(account.DefaultProject) }

// person adds an admin, and returns a link that signs them in. Nobody learns their password: it only spares them an invitation.
func (d demo) person(ctx context.Context, name string) (string, error) {
	if _, err := d.q.Accounts.AddMember(ctx, d.local(), account.NewMember{Name: name, Roles: []policy.Role{policy.Admin}, Password: rand.Text()}); err != nil {
		return "", err
	}
	secret, err := d.q.Accounts.IssueSignInLink(ctx, account.DefaultProject, name, duration.Day)
	return d.q.PublicURL + web.SignInLinkPath + secret, err
}

// machine creates a token, and returns a client that uses it.
func (d demo) machine(ctx context.Context, name string, role policy.Role, allow ...string) (*client.Client, error) {
	token, err := d.q.Accounts.CreateToken(ctx, d.local(), account.NewToken{Name: name, Role: role, Allow: allow})
	return client.New(d.q.PublicURL, token), err
}

// narrator reports a workflow's progress on the terminal.
func (demo) narrator(name string) func(format string, args ...any) {
	return func(format string, args ...any) { say("%-9s %s", name+":", fmt.Sprintf(format, args...)) }
}
