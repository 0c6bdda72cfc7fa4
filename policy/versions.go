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

// subject is the subject of every Applied event.
const subject = "policy"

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
	guard *Guard
	// compiled maps a project's name to its latest compiledPolicy.
	compiled sync.Map
	// dropChecks are those of BeforeDroppingTeams.
	dropChecks []func(tx *store.Tx, dropped []string) error
}

// compiledPolicy is a parsed policy, with the digest of the source that it came from.
type compiledPolicy struct {
	digest string
	policy *Policy
}

// policyKey is the key, for store.Recall, of the policy in force in the project of that name.
type policyKey string

// NewPolicies registers the policy's event and table.
func NewPolicies(guard *Guard) *Policies {
	schema := guard.store.Schema()
	schema.Tables("policies")
	store.Project(schema, insertVersion)
	return &Policies{guard: guard}
}

func insertVersion(w store.Writer, e store.Event, applied Applied) error {
	store.Forget(w, policyKey(e.Stream))
	digest := ids.Digest([]byte(applied.Source))
	return w.Exec("INSERT INTO policies VALUES (?, ?, ?, ?, ?, ?)",
		e.Stream, applied.Version, digest, e.Actor, e.Time, applied.Source)
}

// Current returns the policy in force. It asks the database which version that is, through store.Recall, because
// another process may have applied a new one. The work of compiling it is cached.
func (p *Policies) Current(r store.Reader, project string) (InForce, error) {
	return store.Recall(r, policyKey(project), func() (InForce, error) { return p.read(r, project) })
}

func (p *Policies) read(r store.Reader, project string) (InForce, error) {
	// A project with no row keeps these zero values. Its source is then empty, which gives the defaults.
	var number int
	var digest string
	const selectLatest = "SELECT version, digest FROM policies WHERE project = ? ORDER BY version DESC LIMIT 1"
	err := r.Each(func(row store.Row) error { return row.Scan(&number, &digest) }, selectLatest, project)
	if err != nil {
		return InForce{}, err
	}
	if value, found := p.compiled.Load(project); found {
		if cached := value.(compiledPolicy); cached.digest == digest {
			return InForce{Policy: cached.policy, Version: number}, nil
		}
	}

	const selectSource = "SELECT source FROM policies WHERE project = ? AND version = ?"
	source, err := store.Value[string](r, selectSource, project, number)
	if err != nil {
		return InForce{}, err
	}
	parsed, err := Parse([]byte(source))
	if err != nil {
		//nolint:errorlint // A wrapped problem would be answered as a fault in the caller's request.
		return InForce{}, fmt.Errorf("version %d of the stored policy: %v", number, err)
	}
	p.compiled.Store(project, compiledPolicy{digest: digest, policy: parsed})
	return InForce{Policy: parsed, Version: number}, nil
}

// AnyVersion lets Apply replace whichever version is in force.
const AnyVersion = -1

// Apply makes source the project's policy, if replaces is the version in force. A bad policy
// changes nothing, and the same text again makes no new version.
func (p *Policies) Apply(ctx context.Context, actor Actor, source []byte, replaces int) (applied InForce, err error) {
	// Compiling is slow, so it happens before the transaction. Its error is returned only after the check of
	// the actor's permission, and it covers any error in decoding the text.
	parsed, parseErr := Parse(source)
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
		applied = InForce{Policy: parsed, Version: current.Number}
		if current.Source == text {
			return nil
		}
		if replaces != AnyVersion && replaces != current.Number {
			const format = "the policy has changed: %s applied version %d meanwhile; compare yours with it, then apply again"
			return problem.New(problem.Conflict, "revision_changed", format, NameOf(current.By), current.Number)
		}
		if err := p.checkDroppedTeams(tx, current.Source, parsed); err != nil {
			return err
		}
		applied.Version++
		return tx.Append(subject, Applied{Version: applied.Version, Source: text})
	})
	return applied, err
}

// Versions lists the project's latest versions, newest first. There is always at least one.
func (p *Policies) Versions(ctx context.Context, actor Actor, limit int) ([]Version, error) {
	return Query(ctx, p.guard, actor, View, func(r store.Reader) ([]Version, error) {
		return latestVersions(r, actor.Project, limit)
	})
}

// Version reads one version of the project's policy.
func (p *Policies) Version(ctx context.Context, actor Actor, number int) (Version, error) {
	return Query(ctx, p.guard, actor, View, func(r store.Reader) (Version, error) {
		const query = "SELECT version, source, applied_by, applied_at FROM policies WHERE project = ? AND version = ?"
		version, found, err := store.One(r, scanVersion, query, actor.Project, number)
		if err == nil && !found && number != 0 {
			err = problem.New(problem.NotFound, "not_found", "the policy has no version %d", number)
		}
		return version, err
	})
}

// VersionAt is the number of the version that was in force when the project's event seq was recorded.
// It goes by the order of the log, since two events can have the same time. Versions are numbered without gaps.
func VersionAt(r store.Reader, project string, seq int64) (int, error) {
	const query = "SELECT count(*) FROM events WHERE stream = ? AND subject = ? AND type = ? AND seq < ?"
	return store.Value[int](r, query, project, subject, Applied{}.EventType(), seq)
}

// latestVersions reads up to limit versions, newest first. If there is room, the list ends with version 0.
func latestVersions(r store.Reader, project string, limit int) ([]Version, error) {
	const query = `SELECT version, source, applied_by, applied_at FROM policies
		WHERE project = ? ORDER BY version DESC LIMIT ?`
	versions, err := store.All(r, scanVersion, query, project, limit)
	if err != nil {
		return nil, err
	}
	if len(versions) < limit {
		versions = append(versions, Version{})
	}
	return versions, nil
}

func scanVersion(row store.Row) (v Version, err error) {
	err = row.Scan(&v.Number, &v.Source, &v.By, &v.At)
	return v, err
}
