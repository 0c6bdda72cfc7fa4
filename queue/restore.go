package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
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
	dir, err := os.MkdirTemp("", "sluice-restore-")
	if err != nil {
		return done, err
	}
	defer os.RemoveAll(dir)
	if done.Backup, err = store.UnpackBackup(ctx, r.File, dir); err != nil {
		return done, fmt.Errorf("read %s: %w", r.File, err)
	}
	err = with(ctx, store.Options{Dir: dir, Clock: r.Target.Clock, Logger: r.Target.Logger}, func(staged *Queue) (err error) {
		if _, err := staged.Store.Verify(ctx, nil); err != nil {
			return fmt.Errorf("read %s: %w", r.File, err)
		}
		if done.Replaced, err = store.SetAsideIfBroken(ctx, r.Target); err != nil {
			return err
		}
		return with(ctx, r.Target, func(target *Queue) error { return r.swap(ctx, staged, target, &done) })
	})
	return done, err
}

func with(ctx context.Context, options store.Options, use func(*Queue) error) error {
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
	if done.Repeated, err = staged.Accounts.AfterRestore(ctx, replaced); err != nil {
		return err
	}
	if err := staged.repeatKeyRevocations(ctx, replaced, done); err != nil {
		return err
	}
	if err := staged.repeatErasures(ctx, replaced, done); err != nil {
		return err
	}
	if done.Projects, err = staged.makeSafe(ctx, done.Backup, replaced); err != nil {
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
	projects := make([]RestoredProject, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		p := &projects[i]
		p.Project = names[i]
		if p.Forgotten, err = forgottenActions(q.Store.Read(ctx), replaced, p.Project); err == nil {
			err = q.haltRestored(ctx, backup, p)
		}
	}
	return projects, err
}

func (q *Queue) haltRestored(ctx context.Context, backup store.Backup, p *RestoredProject) error {
	cause := "Sluice was restored from a backup of " + backup.MadeAt.Format(time.RFC3339)
	return q.Guard.Do(ctx, policy.LocalActor(p.Project), policy.Administer, func(tx *store.Tx, _ policy.Actor) (err error) {
		if p.ApprovalsLapsed, err = review.LapseUnused(tx, cause+", and it may have been used since"); err != nil {
			return err
		}
		p.UnknownOutcomes, err = q.Gate.HaltAfterRestore(tx, cause+" and has forgotten what followed. Check what agents did since then before lifting this.")
		if err != nil {
			return err
		}
		return tx.Append(p.Project, Restored{backup.MadeAt, p.ApprovalsLapsed, p.UnknownOutcomes})
	})
}
