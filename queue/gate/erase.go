package gate

import "github.com/sluice-console/sluice/store"

// Erased records that an action's arguments, results and evidence are gone. The log keeps their digests.
type Erased struct {
	Ref
	Reason string `json:"reason"`
}

func (Erased) EventType() string { return "action.erased" }
func (e Erased) Describe() string {
	return store.WithNote("erased the content of "+e.Key, e.Reason)
}

// NeedsContent reports whether a worker or an operator may still have to read the action's content.
// An agent that is asked to undo the action needs its arguments and result until it has.
func (a Action) NeedsContent(r store.Reader) (bool, error) {
	if a.Last().running() || a.InDoubt() || a.Escalated {
		return true, nil
	}
	if !a.CompensationAsked() {
		return false, nil
	}
	undoneBy, err := compensatedBy(r, a)
	return undoneBy == "", err
}

// EraseContent erases all of an action's bodies. A repeat of its key is still not granted after a success, but is
// answered with no result. It records nothing if no body is left. The caller must have checked NeedsContent.
func EraseContent(tx *store.Tx, a Action, reason string) error {
	left, err := store.OwnersWithBodies(tx, a.Project, a.ActionID)
	if err != nil {
		return err
	}
	if !left[a.ActionID] {
		return nil
	}
	if err := tx.EraseBodies(a.ActionID); err != nil {
		return err
	}
	return tx.Append(a.ActionID, Erased{Ref: a.Ref, Reason: reason})
}
