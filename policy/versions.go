package policy

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/store"
)

// Applied records a new version of the policy, as it was written.
type Applied struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
}

// EventType implements store.Payload.
func (Applied) EventType() string { return "policy.applied" }

// Describe implements store.Payload.
func (a Applied) Describe() string { return fmt.Sprintf("applied version %d of the policy", a.Version) }

// Version is a policy as one project applied it. Version 0 is the defaults, which nobody applied.
type Version struct {
	Number int
	Source string
	By     string
	At     time.Time
}

// InForce is a project's current policy.
type InForce struct {
	*Policy
	Version int
}

// Policies keeps each project's policy in its log.
type Policies struct {
	guard    *Guard
	compiled sync.Map // project to compiledPolicy
}

type compiledPolicy struct {
	digest string
	policy *Policy
}

// NewPolicies registers the policy's event and table.
func NewPolicies(guard *Guard) *Policies {
	schema := guard.store.Schema()
	schema.Tables("policies")
	store.Project(schema, func(w store.Writer, e store.Event, a Applied) error {
		store.Forget(w, policyKey(e.Stream))
		return w.Exec("INSERT INTO policies VALUES (?, ?, ?, ?, ?, ?)", e.Stream, a.Version, ids.Digest([]byte(a.Source)), e.Actor, e.Time, a.Source)
	})
	return &Policies{guard: guard}
}

// Current returns the policy in force. Only the compiled form is cached, by its digest.
func (p *Policies) Current(r store.Reader, project string) (InForce, error) {
	return store.Recall(r, policyKey(project), func() (InForce, error) { return p.read(r, project) })
}

type policyKey string

func (p *Policies) read(r store.Reader, project string) (InForce, error) {
	var number int
	var digest string
	err := r.Each(func(row store.Row) error { return row.Scan(&number, &digest) },
		"SELECT version, digest FROM policies WHERE project = ? ORDER BY version DESC LIMIT 1", project)
	if err != nil {
		return InForce{}, err
	}
	if cached, ok := p.compiled.Load(project); ok && cached.(compiledPolicy).digest == digest {
		return InForce{cached.(compiledPolicy).policy, number}, nil
	}
	source, err := store.Value[string](r, "SELECT source FROM policies WHERE project = ? AND version = ?", project, number)
	if err != nil {
		return InForce{}, err
	}
	parsed, err := Parse([]byte(source))
	if err != nil {
		return InForce{}, fmt.Errorf("version %d of the stored policy: %v", number, err) //nolint:errorlint // not the caller's fault
	}
	p.compiled.Store(project, compiledPolicy{digest, parsed})
	return InForce{parsed, number}, nil
}

// AnyVersion lets Apply replace whichever version is in force.
const AnyVersion = -1

// Apply makes source the project's policy, if replaces is the version in force. A bad policy
// changes nothing, and the same text again is no new version.
func (p *Policies) Apply(ctx context.Context, actor Actor, source []byte, replaces int) (applied InForce, err error) {
	parsed, parseErr := Parse(source) // outside the transaction, since compiling is slow
	text, _ := textfile.Decode(source)
	err = p.guard.Do(ctx, actor, Administer, func(tx *store.Tx, _ Actor) error {
		if parseErr != nil {
			return parseErr
		}
		versions, err := latestVersions(tx, actor.Project, 1)
		if err != nil {
			return err
		}
		current := versions[0]
		if applied = (InForce{parsed, current.Number}); current.Source == text {
			return nil
		}
		if replaces != AnyVersion && replaces != current.Number {
			return problem.New(problem.Conflict, "revision_changed", "%s applied version %d meanwhile; compare yours with it, then apply again", NameOf(current.By), current.Number)
		}
		applied.Version++
		return tx.Append("policy", Applied{Version: applied.Version, Source: text})
	})
	return applied, err
}

// Versions lists the project's latest versions, newest first. There is always at least one.
func (p *Policies) Versions(ctx context.Context, actor Actor, limit int) (versions []Version, err error) {
	err = p.guard.Read(ctx, actor, View, func(r store.Reader) error {
		versions, err = latestVersions(r, actor.Project, limit)
		return err
	})
	return versions, err
}

func latestVersions(r store.Reader, project string, limit int) ([]Version, error) {
	versions, err := store.All(r, func(row store.Row) (v Version, err error) {
		err = row.Scan(&v.Number, &v.Source, &v.By, &v.At)
		return v, err
	}, "SELECT version, source, applied_by, applied_at FROM policies WHERE project = ? ORDER BY version DESC LIMIT ?", project, limit)
	if len(versions) < limit {
		versions = append(versions, Version{})
	}
	return versions, err
}
