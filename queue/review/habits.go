package review

import (
	"cmp"
	"slices"
	"time"
)

// topRows is how many runs and how many categories the trends list.
const topRows = 12

// PersonLoad is one person's part of the work.
type PersonLoad struct {
	Name       string
	Votes      int
	MedianWait time.Duration
}

// loadByPerson lists everyone who voted, busiest first.
func loadByPerson(departures []Departure) []PersonLoad {
	waitsByVoter := map[string][]time.Duration{}
	for _, d := range departures {
		for _, voter := range d.Voters {
			waitsByVoter[voter] = append(waitsByVoter[voter], d.Wait())
		}
	}
	var people []PersonLoad
	for name, waits := range waitsByVoter {
		people = append(people, PersonLoad{Name: name, Votes: len(waits), MedianWait: median(waits)})
	}
	slices.SortFunc(people, func(a, b PersonLoad) int {
		return cmp.Or(cmp.Compare(b.Votes, a.Votes), cmp.Compare(a.Name, b.Name))
	})
	return people
}

// RunWait is how long a run stood waiting for people.
type RunWait struct {
	RunID            string
	Reviews, Pending int
	Waited           time.Duration // This is the time with any review pending. Waits that overlap count once.
}

// waitByRun lists the runs that waited longest. A review that is still pending is given as if it left now.
func waitByRun(stays []Departure) []RunWait {
	staysByRun := map[string][]Departure{}
	for _, stay := range stays {
		if stay.RunID != "" {
			staysByRun[stay.RunID] = append(staysByRun[stay.RunID], stay)
		}
	}
	var runs []RunWait
	for runID, ofRun := range staysByRun {
		runs = append(runs, waitOfRun(runID, ofRun))
	}
	slices.SortFunc(runs, func(a, b RunWait) int {
		return cmp.Or(cmp.Compare(b.Waited, a.Waited), cmp.Compare(a.RunID, b.RunID))
	})
	return runs[:min(len(runs), topRows)]
}

func waitOfRun(runID string, stays []Departure) RunWait {
	slices.SortFunc(stays, func(a, b Departure) int { return a.OpenedAt.Compare(b.OpenedAt) })
	run := RunWait{RunID: runID, Reviews: len(stays)}
	countedUntil := stays[0].OpenedAt
	for _, stay := range stays {
		if stay.At.After(countedUntil) {
			run.Waited += min(stay.Wait(), stay.At.Sub(countedUntil))
			countedUntil = stay.At
		}
		if stay.State == Pending {
			run.Pending++
		}
	}
	return run
}

// CategoryHabit is how people treat one category.
type CategoryHabit struct {
	Category          string
	Decided, Approved int
	MedianLook        time.Duration // A look is the longest that the decider can have spent on a review.
}

// A category is rubber-stamped if it has at least StampDecisions decisions, at least StampPercent of them are
// approvals, and the median look is shorter than StampLook.
const (
	StampDecisions = 10
	StampPercent   = 95
	StampLook      = 10 * time.Second
)

// RubberStamped reports whether the category is nearly always approved within seconds.
func (h CategoryHabit) RubberStamped() bool {
	return h.Decided >= StampDecisions && 100*h.Approved >= StampPercent*h.Decided && h.MedianLook < StampLook
}

// habitByCategory lists the categories with the most decisions. The departures must be in the order of time.
func habitByCategory(departures []Departure) []CategoryHabit {
	byDecider := map[string][]Departure{}
	for _, d := range departures {
		if d.ByPerson() {
			byDecider[d.decider()] = append(byDecider[d.decider()], d)
		}
	}
	looksByCategory := map[string][]time.Duration{}
	approved := map[string]int{}
	for _, decided := range byDecider {
		for i, look := range longestLooks(decided) {
			category := decided[i].Category
			looksByCategory[category] = append(looksByCategory[category], look)
			if decided[i].State == Approved {
				approved[category]++
			}
		}
	}
	var habits []CategoryHabit
	for category, looks := range looksByCategory {
		habits = append(habits, CategoryHabit{
			Category:   category,
			Decided:    len(looks),
			Approved:   approved[category],
			MedianLook: median(looks),
		})
	}
	slices.SortFunc(habits, func(a, b CategoryHabit) int {
		return cmp.Or(cmp.Compare(b.Decided, a.Decided), cmp.Compare(a.Category, b.Category))
	})
	return habits[:min(len(habits), topRows)]
}

// longestLooks bounds how long one person can have looked at each review that they decided: no longer than it
// waited, nor than the time since their last decision. The reviews of a batch share that time equally.
func longestLooks(decided []Departure) []time.Duration {
	looks := make([]time.Duration, 0, len(decided))
	var lastDecidedAt time.Time
	for len(decided) > 0 {
		batch := firstBatch(decided)
		sinceLast := batch[0].At.Sub(lastDecidedAt)
		for _, d := range batch {
			looks = append(looks, min(d.Wait(), sinceLast)/time.Duration(len(batch)))
		}
		lastDecidedAt = batch[len(batch)-1].At
		decided = decided[len(batch):]
	}
	return looks
}

// batchGap is the longest pause between two decisions of one batch. A large batch is committed in pieces, each at
// its own time. No person makes two separate decisions this fast.
const batchGap = 250 * time.Millisecond

// firstBatch returns the first decision, with those that follow it without a pause.
func firstBatch(decided []Departure) []Departure {
	for i := 1; i < len(decided); i++ {
		if decided[i].At.Sub(decided[i-1].At) > batchGap {
			return decided[:i]
		}
	}
	return decided
}
