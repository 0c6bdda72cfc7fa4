package gate

import (
	"fmt"
	"slices"
)

// failureStatuses are the words for an attempt that never had an effect. Any other way to say "not applied", such as
// "cancelled", may be about the very charge that another row lists.
var failureStatuses = []string{"failed", "failure", "declined", "denied", "refused", "rejected", "error"}

// mostChargesOfKey bounds the rows of one key among which second payments are told apart.
const mostChargesOfKey = 20

// mergeRows joins all the rows about one key, which are in the order of the file. There must be at least one.
func mergeRows(rows []statementRow) statementRow {
	// Every row is compared with the first charge, if there is one.
	lead := max(0, slices.IndexFunc(rows, func(row statementRow) bool { return row.applied }))
	merged := rows[lead]
	for i, row := range rows {
		if i == lead {
			continue
		}
		merged = merged.merge(row)
		// Files run in either order of time. Only an ID of its own shows that a later failure is another attempt.
		if merged.unclear == "" && merged.applied && !row.applied && i > lead && !row.hasOtherID(merged) {
			merged.unclear = row.opposes()
		}
	}
	return merged
}

// merge joins two rows about one key. A failure beside a charge is taken for another attempt, with a remark.
// Two different charges, a charge that is cancelled, or opposite statuses under one remote ID, are left to a person.
func (r statementRow) merge(other statementRow) statementRow {
	if other.applied && !r.applied {
		r, other = other, r
	}
	sameRemoteID := r.remoteID != "" && r.remoteID == other.remoteID
	sameCharge := sameRemoteID && costOr(r.cost, -1) == costOr(other.cost, -1)
	switch {
	case r.unclear != "":
	case other.unclear != "":
		return other
	case r.applied && other.applied && !sameCharge:
		r.unclear = other.chargesAgain()
	case r.applied == other.applied:
		if r.remark == "" || (other.suspect && !r.suspect) {
			r.add(doubt{remark: other.remark, suspect: other.suspect})
		}
	case sameRemoteID || !slices.Contains(failureStatuses, statusWord(other.status)):
		r.unclear = other.opposes()
	case !r.hasFailure:
		r.hasFailure = true
		r.add(doubt{remark: fmt.Sprintf("line %d says %.40q, which is taken for another attempt", other.line, other.status)})
	}
	return r
}

func (r statementRow) hasOtherID(other statementRow) bool {
	return r.remoteID != "" && other.remoteID != "" && r.remoteID != other.remoteID
}

func (r statementRow) opposes() string {
	return fmt.Sprintf("line %d says the opposite: %.40q", r.line, r.status)
}

func (r statementRow) chargesAgain() string { return fmt.Sprintf("line %d charges it again", r.line) }

// separateCharges returns the charges among one key's rows, if each has a remote ID of its own and nothing else is
// wrong with them. Otherwise it returns nil.
func separateCharges(rows []statementRow) []statementRow {
	if len(rows) > mostChargesOfKey {
		return nil
	}
	var charges []statementRow
	for _, charge := range rows {
		isRepeat := slices.ContainsFunc(charges, func(earlier statementRow) bool { return !earlier.hasOtherID(charge) })
		if !charge.applied || (isRepeat && charge.remoteID != "") {
			continue
		}
		related := slices.DeleteFunc(slices.Clone(rows), func(row statementRow) bool {
			return row.applied && row.hasOtherID(charge)
		})
		merged := mergeRows(related)
		if merged.unclear != "" {
			return nil
		}
		charges = append(charges, merged)
	}
	return charges
}
