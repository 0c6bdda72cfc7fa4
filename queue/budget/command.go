package budget

import (
	"cmp"
	"context"
	"strconv"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Receipt says what became of a top-up, an adjustment or an amendment: it is in the ledger, or it went to the queue.
type Receipt struct {
	Entry    *Entry
	ReviewID string // It is set if there is no entry.
	Pending  bool   // That review is not yet decided.
	Created  bool   // It is false for a repeat.
	Warning  string // It is set if the record names a run that has not used the budget.
}

// Seen stands for what a check page says of a rehearsal: whether one owner is enough. See store.WithSeen.
func (r Receipt) Seen() string { return strconv.FormatBool(r.Entry != nil) }

// command is a transaction that makes one record in a budget, or asks for one.
type command struct {
	*store.Tx
	actor  policy.Actor
	budget Budget
}

// onBudget runs a command on a budget as it stands.
func (s *Service) onBudget(
	ctx context.Context, actor policy.Actor, permission policy.Permission, name string,
	run func(command) (Receipt, error),
) (receipt Receipt, err error) {
	err = s.guard.Do(ctx, actor, permission, func(tx *store.Tx, actor policy.Actor) error {
		b, err := findAt(tx, tx.Stream(), name, tx.Now())
		if err != nil {
			return err
		}
		if permission == policy.OwnBudgets && actor.IsPerson() {
			if err := b.RequireTeam(actor); err != nil {
				return err
			}
		}
		receipt, err = run(command{Tx: tx, actor: actor, budget: b})
		if err != nil {
			return err
		}
		receipt, err = receipt.withoutHiddenReason(actor.View(tx), tx.Stream())
		return err
	})
	return receipt, err
}

// once calls do if the key is new. If the key was used before, repeats must say that it was for the same thing.
func (c command) once(key string, repeats func(keyUse) bool, do func() error) (Receipt, error) {
	use, err := findKeyUse(c, c.Stream(), c.budget.Name, key)
	if err != nil {
		return Receipt{}, err
	}
	if use != (keyUse{}) {
		if !repeats(use) {
			return Receipt{}, problem.KeyReused(key, use.kind().Word())
		}
		return use.receipt(), nil
	}
	if err := do(); err != nil {
		return Receipt{}, err
	}
	use, err = findKeyUse(c, c.Stream(), c.budget.Name, key)
	if err != nil {
		return Receipt{}, err
	}
	receipt := use.receipt()
	receipt.Created = true
	return receipt, nil
}

// keyUse is what a key has led to in a budget: a question, an entry, both, or for a new key neither.
type keyUse struct {
	question *Question
	entry    *Entry
}

func findKeyUse(r store.Reader, project, name, key string) (keyUse, error) {
	const byKey = "key <> '' AND key = ?"
	q, asked, err := store.One(r, store.Record[Question], selectQuestions+"budget = ? AND "+byKey, project, name, key)
	if err != nil {
		return keyUse{}, err
	}
	entry, recorded, err := store.One(r, store.Record[Entry], selectEntries+byKey, project, name, key)
	if err != nil {
		return keyUse{}, err
	}
	var use keyUse
	if asked {
		use.question = &q
	}
	if recorded {
		use.entry = &entry
	}
	return use, nil
}

func (u keyUse) kind() Kind {
	if u.question != nil {
		return u.question.Kind()
	}
	return u.entry.Kind
}

func (u keyUse) receipt() Receipt {
	if u.entry != nil {
		return Receipt{Entry: u.entry}
	}
	return Receipt{ReviewID: u.question.ReviewID, Pending: u.question.Pending}
}

// checkRecord checks what every record by hand has.
func checkRecord(key, reason string) error {
	return cmp.Or(check.Key("key", key), check.Required("reason", reason), check.Text("reason", reason, check.MaxNote))
}

// askWithReason opens the review of a request, and returns its ID. The caller must record the request as the very
// next event, where hideRequest looks for it.
func askWithReason(tx *store.Tx, terms review.Terms, reason string) (string, error) {
	evidence := review.NewEvidence("Reason", review.Text, reason)
	asked, err := review.Ask(tx, terms, review.Content{Evidence: []review.Evidence{evidence}})
	return asked.ID, err
}
