package report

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
	restored := false
	for _, entry := range r.Journal {
		restored = restored || entry.Step == Restored
	}
	if !restored {
		f.gap("no rollback is on record")
	}
	point := Point{ID: "rollback", Title: "Every change was rolled back", Area: Cleanup}
	return f.decide(point, "the journal ends with every change restored")
}

func (r *Report) receiptPoint() Point {
	var f findings
	if r.Receipt == nil {
		f.gap("there is no cleanup receipt")
	} else {
		for _, item := range r.Receipt.Remaining {
			f.fail("%s is still there", item)
		}
	}
	point := Point{ID: "receipt", Title: "Nothing was left behind", Area: Cleanup}
	return f.decide(point, "the cleanup receipt lists nothing as remaining")
}
