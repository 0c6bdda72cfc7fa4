package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Restored records that a project was put back to a backup. Its subject is the project.
type Restored struct {
	BackupMadeAt    time.Time `json:"backup_made_at"`
	ApprovalsLapsed int       `json:"approvals_lapsed"`
	UnknownOutcomes int       `json:"unknown_outcomes"`
}

func (Restored) EventType() string { return "project.restored" }
func (e Restored) Describe() string {
	return "restored the backup of " + e.BackupMadeAt.Format(time.RFC3339)
}

// Restore says which backup is to take the place of which database.
type Restore struct {
	File   string
	Target store.Options
	// KeepReplaced is where to back up what the target holds, if it holds anything. With none, that is lost.
	KeepReplaced string
	// AcceptLostEvents lets in a backup whose log has lost its end. What the lost events did is forgotten.
	AcceptLostEvents bool
}

// Restoration is what a restore did.
type Restoration struct {
	Backup   store.Backup      `json:"backup"`
	Projects []RestoredProject `json:"projects"`
	// Replaced is the backup of what the target held, or the folder of a file too damaged for that.
	Replaced string `json:"replaced,omitempty"`
	// Repeated lists the withdrawals of access or trust and the erasures that followed the backup, and were made again.
	Repeated []string `json:"repeated"`
	// StillToErase lists the reviews that were erased after the backup, and that in it somebody still has to read.
	StillToErase []string `json:"still_to_erase,omitempty"`
}

// RestoredProject is what a restore did to one project, which is now halted.
type RestoredProject struct {
	Project         string `json:"project"`
	ApprovalsLapsed int    `json:"approvals_lapsed"`
	UnknownOutcomes int    `json:"unknown_outcomes"`
	// Forgotten lists what the gate let through after the backup, as far as the replaced data knew.
	Forgotten []ForgottenAction `json:"forgotten_actions"`
}

// Run verifies the backup and makes it safe in a scratch copy, then swaps that in with one transaction.
// So the target never holds the backup's data unhalted, and a failure at any step leaves it as it was.
func (r Restore) Run(ctx context.Context) (done Restoration, err error) {
	ctx = store.WithLongReads(ctx)
	dir, err := os.MkdirTemp("", "sluice-restore-")
	if err != nil {
		return done, err
	}
	defer os.RemoveAll(dir)
	done.Backup, err = store.UnpackBackup(ctx, r.File, dir)
	if err != nil {
		return done, fmt.Errorf("read %s: %w", r.File, err)
	}
	scratch := store.Options{Dir: dir, Clock: r.Target.Clock, Logger: r.Target.Logger}
	err = withQueue(ctx, scratch, func(staged *Queue) (err error) {
		done.Backup.Events, err = r.verify(ctx, staged)
		if err != nil {
			return fmt.Errorf("read %s: %w", r.File, err)
		}
		done.Replaced, err = store.SetAsideIfBroken(ctx, r.Target)
		if err != nil {
			return err
		}
		return withQueue(ctx, r.Target, func(target *Queue) error { return r.swap(ctx, staged, target, &done) })
	})
	return done, err
}

// verify checks the scratch copy, and returns its number of events.
func (r Restore) verify(ctx context.Context, staged *Queue) (events int64, err error) {
	if r.AcceptLostEvents {
		if err := staged.acceptLostEvents(ctx); err != nil {
			return 0, err
		}
	}
	return staged.Store.Verify(ctx, nil)
}

func (q *Queue) acceptLostEvents(ctx context.Context) error {
	if err := q.Store.AcceptLostEvents(ctx); err != nil {
		return err
	}
	projects, err := account.Projects(q.Store.Read(ctx))
	if err != nil {
		return err
	}
	for _, project := range projects {
		if err := q.Store.DoAsSystem(ctx, project, notify.Rewind); err != nil {
			return err
		}
	}
	return nil
}

// withQueue opens a database for as long as use runs.
func withQueue(ctx context.Context, options store.Options, use func(*Queue) error) error {
	st, err := store.Open(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(use(New(st, "")), st.Close())
}

func (r Restore) swap(ctx context.Context, staged, target *Queue, done *Restoration) error {
	if err := target.Store.RequireNoServer(ctx); err != nil {
		return err
	}
	replaced := target.Store.Read(ctx)
	position, err := store.PositionOf(replaced)
	if err != nil {
		return err
	}
	done.Repeated, err = staged.Accounts.AfterRestore(ctx, replaced)
	if err != nil {
		return err
	}
	if err := staged.repeatKeyRevocations(ctx, replaced, done); err != nil {
		return err
	}
	if err := staged.repeatErasures(ctx, replaced, done); err != nil {
		return err
	}
	done.Projects, err = staged.makeSafe(ctx, done.Backup, replaced)
	if err != nil {
		return err
	}
	if len(position) > 0 && r.KeepReplaced != "" {
		if _, err := target.Store.Backup(ctx, r.KeepReplaced, false); err != nil {
			return fmt.Errorf("keep the data that the restore would replace: %w", err)
		}
		done.Replaced = r.KeepReplaced
	}
	return target.Store.Replace(ctx, staged.Store.Read(ctx), position)
}

// makeSafe is the restore rule. A restore forgets what followed the backup, so a retried payment would look new.
func (q *Queue) makeSafe(ctx context.Context, backup store.Backup, replaced store.Reader) ([]RestoredProject, error) {
	names, err := account.Projects(q.Store.Read(ctx))
	if err != nil {
		return nil, err
	}
	projects := make([]RestoredProject, len(names))
	for i, name := range names {
		forgotten, err := forgottenActions(q.Store.Read(ctx), replaced, name)
		if err != nil {
			return nil, err
		}
		projects[i] = RestoredProject{Project: name, Forgotten: forgotten}
		if err := q.haltRestored(ctx, backup, &projects[i]); err != nil {
			return nil, err
		}
	}
	return projects, nil
}

func (q *Queue) haltRestored(ctx context.Context, backup store.Backup, p *RestoredProject) error {
	cause := "Sluice was restored from a backup of " + backup.MadeAt.Format(time.RFC3339)
	lapseReason := cause + ", and it may have been used since"
	haltReason := cause + " and has forgotten what followed. Check what agents did since then before lifting this."
	local := policy.LocalActor(p.Project)
	return q.Guard.Do(ctx, local, policy.Administer, func(tx *store.Tx, _ policy.Actor) (err error) {
		p.ApprovalsLapsed, err = review.LapseUnused(tx, lapseReason)
		if err != nil {
			return err
		}
		if err := review.EndAllowances(tx, lapseReason); err != nil {
			return err
		}
		p.UnknownOutcomes, err = q.Gate.HaltAfterRestore(tx, haltReason)
		if err != nil {
			return err
		}
		return tx.Append(p.Project, Restored{backup.MadeAt, p.ApprovalsLapsed, p.UnknownOutcomes})
	})
}
