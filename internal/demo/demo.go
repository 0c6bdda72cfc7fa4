// Package demo runs sample workflows beside a real server, for sluice serve --demo. Only people, tokens, upstreams and
// notification channels are made directly: everything else that the pages show comes through the public API.
package demo

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"sync"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web"
)

//go:embed policy.yaml
var basePolicy string

// visitor is the name of the person who takes the tour.
const visitor = "you"

// Demo is one run of the sample workflows.
type Demo struct {
	dir   string
	say   cli.Say
	guide guide
}

// New prepares a demo that keeps its files in dir, which the caller removes afterwards.
// The demo must run inside the sluice program, since its experiments start that program again.
func New(dir string, say cli.Say) *Demo { return &Demo{dir: dir, say: say} }

// Tour returns the stops of the console's tour. They find their pages once Run has printed its sign-in links.
func (d *Demo) Tour() []web.TourStop { return d.guide.stops() }

// story is one part of the demo. It runs until its work is done or ctx ends.
type story struct {
	policy string // the top-level sections that it adds to the demo's policy
	run    func(ctx context.Context, env environment) error
}

// The tour follows the first story. The others give every page something to try afterwards.
var stories = []story{
	supportStory, studioStory, invoiceStory, outageStory, notificationStory, codingStory, experimentStory,
}

// Run sets the project up, prints links that sign people in, and runs the stories until they or ctx end.
// The server of q must already be listening, with the upstreams from StartVendors.
func (d *Demo) Run(ctx context.Context, q *queue.Queue) error {
	env := environment{q: q, dir: d.dir, say: d.say}
	you, err := env.addPerson(ctx, visitor, "support", "finance")
	if err != nil {
		return err
	}
	colleague, err := env.addPerson(ctx, "colleague", "finance", "managers")
	if err != nil {
		return err
	}
	env.admin, err = env.addSetUpAdmin(ctx)
	if err != nil {
		return err
	}
	d.guide.sluice.Store(env.admin)
	source := basePolicy
	for _, s := range stories {
		source += s.policy
	}
	if err := env.admin.ApplyPolicy(ctx, []byte(source)); err != nil {
		return err
	}
	d.say("\nThis is a demo: its data goes when you press Ctrl-C. Sign in with this link:\n\n  %s\n", you)
	d.say("Where two people must agree, be the second in a private window:\n\n  %s\n", colleague)
	d.say("Take the five-minute tour in the console. The agents say here what they do.\n")

	var running sync.WaitGroup
	for _, s := range stories {
		running.Go(func() {
			if err := s.run(ctx, env); err != nil && ctx.Err() == nil {
				// This does not end the demo: the visitor may have stopped it on purpose, as with a halt.
				d.say("A sample workflow stopped: %v", err)
			}
		})
	}
	running.Wait()
	return nil
}

// environment is what every story works with.
type environment struct {
	q     *queue.Queue
	admin *client.Client // acts as the person who sets things up
	dir   string         // for files that go when the demo does
	say   cli.Say
}

func localActor() policy.Actor { return policy.LocalActor(account.DefaultProject) }

// addPerson adds an admin who is in some teams, and returns a link that signs them in.
// They get a password that nobody learns, only so that they are not listed as invited.
func (env environment) addPerson(ctx context.Context, name string, teams ...string) (string, error) {
	member := account.NewMember{Name: name, Roles: []policy.Role{policy.Admin}, Password: rand.Text()}
	member.Teams = account.InTeams(teams...)
	if _, err := env.q.Accounts.AddMember(ctx, localActor(), member); err != nil {
		return "", err
	}
	secret, err := env.q.Accounts.IssueSignInLink(ctx, account.DefaultProject, name, duration.Day)
	if err != nil {
		return "", err
	}
	return env.q.PublicURL + web.SignInLinkPath + secret, nil
}

// addSetUpAdmin adds the person in whose name the demo sets things up, and returns a client that acts as them.
func (env environment) addSetUpAdmin(ctx context.Context) (*client.Client, error) {
	const name = "set-up"
	if _, err := env.addPerson(ctx, name); err != nil {
		return nil, err
	}
	return env.newClient(ctx, account.NewToken{Name: name, Person: name})
}

// addAgent creates an agent's token, limited to the action names in allow if there are any.
func (env environment) addAgent(ctx context.Context, name string, allow ...string) (*client.Client, error) {
	return env.newClient(ctx, account.NewToken{Name: name, Role: policy.Agent, Allow: allow})
}

// newClient creates a token, and returns a client that uses it.
func (env environment) newClient(ctx context.Context, token account.NewToken) (*client.Client, error) {
	secret, err := env.q.Accounts.CreateToken(ctx, localActor(), token)
	if err != nil {
		return nil, err
	}
	return client.New(env.q.PublicURL, secret), nil
}

// narrator reports a workflow's progress on the terminal.
func (env environment) narrator(name string) cli.Say {
	return func(format string, args ...any) { env.say("%-9s %s", name+":", fmt.Sprintf(format, args...)) }
}
