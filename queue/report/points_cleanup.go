package report

import "strings"

// unknownState is the code of a change that another tool left in a state that we cannot read.
const unknownState = "unknown_state"

func (r *Report) cleanupPoints() []Point {
	if r.Basis == Imported && r.Receipt == nil { // other tools write no receipt
		return []Point{r.rollbackPoint()}
	}
	return []Point{r.rollbackPoint(), r.receiptPoint()}
}

func (r *Report) rollbackPoint() Point {
	var f findings
	for _, change := range Unrestored(r.Journal) {
		f.fail("%s was not undone, so the fault may still be in place", change)
	}
	restored := map[string]bool{} // by the start of a change's name, which in a Litmus report is its run
	for _, entry := range r.Journal {
		if entry.Step == Restored {
			run, _, _ := strings.Cut(entry.Change, "/")
			restored[run] = true
		}
		if entry.Code == unknownState {
			f.gap("the file does not say whether %s was undone", entry.Change)
		}
	}
	if len(restored) == 0 {
		f.gap("no rollback is on record")
	} else if r.Format == Litmus && len(restored) < len(r.Runs) {
		f.gap("a rollback is on record for only %d of the %d results", len(restored), len(r.Runs))
	}
	point := Point{ID: "rollback", Title: "Every change was rolled back", Area: Cleanup}
	return f.decide(point, "the journal ends with every change restored")
}

func (r *Report) receiptPoint() Point {
	var f findings
	if r.Receipt == nil {
		f.gap("there is no cleanup receipt")
	} else {
		if r.Receipt.At.IsZero() {
			f.gap("the cleanup receipt does not say when anybody looked")
		}
		for _, item := range r.Receipt.Remaining {
			f.fail("%s is still there", item)
		}
	}
	point := Point{ID: "receipt", Title: "Nothing was left behind", Area: Cleanup}
	return f.decide(point, "the cleanup receipt lists nothing as remaining")
}
