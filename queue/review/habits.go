package review

import (
	"cmp"
	"slices"
	"time"
)

const topRows = 12

// PersonLoad is one person's part of the work.
type PersonLoad struct {
	Name       string
	Votes      int
	MedianWait time.Duration
}

func loadByPerson(left []Departure) (people []PersonLoad) {
	waits := map[string][]time.Duration{}
	for _, d := range left {
		for _, voter := range d.Voters {
			waits[voter] = append(waits[voter], d.Wait())
		}
	}
	for name, theirs := range waits {
		people = append(people, PersonLoad{name, len(theirs), median(theirs)})
	}
	slices.SortFunc(people, func(a, b PersonLoad) int { return cmp.Or(b.Votes-a.Votes, cmp.Compare(a.Name, b.Name)) })
	return people
}

// RunWait is how long a run stood waiting for people.
type RunWait struct {
	RunID            string
	Reviews, Pending int
	Waited           time.Duration // with any review pending; waits that overlap count once
}

func waitByRun(all []Departure) (runs []RunWait) {
	byRun := map[string][]Departure{}
	for _, d := range all {
		if d.RunID != "" {
			byRun[d.RunID] = append(byRun[d.RunID], d)
		}
	}
	for id, stays := range byRun {
		slices.SortFunc(stays, func(a, b Departure) int { return a.OpenedAt.Compare(b.OpenedAt) })
		run, covered := RunWait{RunID: id, Reviews: len(stays)}, stays[0].OpenedAt
		for _, stay := range stays {
			if stay.At.After(covered) {
				run.Waited, covered = run.Waited+min(stay.Wait(), stay.At.Sub(covered)), stay.At
			}
			if stay.State == Pending {
				run.Pending++
			}
		}
		runs = append(runs, run)
	}
	slices.SortFunc(runs, func(a, b RunWait) int { return cmp.Or(cmp.Compare(b.Waited, a.Waited), cmp.Compare(a.RunID, b.RunID)) })
	return runs[:min(len(runs), topRows)]
}

// CategoryHabit is how people treat one category.
type CategoryHabit struct {
	Category          string
	Decided, Approved int
	MedianLook        time.Duration
}

// What it takes to look like a rubber stamp.
const (
	StampDecisions = 10
	StampPercent   = 95
	StampLook      = 10 * time.Second
)

// RubberStamped reports whether the category is nearly always approved within seconds.
func (h CategoryHabit) RubberStamped() bool {
	return h.Decided >= StampDecisions && 100*h.Approved >= StampPercent*h.Decided && h.MedianLook < StampLook
}

func habitByCategory(left []Departure) (habits []CategoryHabit) {
	decided := slices.DeleteFunc(slices.Clone(left), func(d Departure) bool { return !d.ByPerson() })
	looks, approved := map[string][]time.Duration{}, map[string]int{}
	for i, look := range longestLooks(decided) {
		category := decided[i].Category
		if looks[category] = append(looks[category], look); decided[i].State == Approved {
			approved[category]++
		}
	}
	for category, theirs := range looks {
		habits = append(habits, CategoryHabit{category, len(theirs), approved[category], median(theirs)})
	}
	slices.SortFunc(habits, func(a, b CategoryHabit) int { return cmp.Or(b.Decided-a.Decided, cmp.Compare(a.Category, b.Category)) })
	return habits[:min(len(habits), topRows)]
}

// longestLooks bounds how long each review can have been looked at: no longer than it waited,
// nor than the time since its decider's last decision. A batch shares that time out.
func longestLooks(decided []Departure) []time.Duration {
	looks, last := make([]time.Duration, len(decided)), map[string]time.Time{}
	decider := func(d Departure) string { return d.Voters[len(d.Voters)-1] }
	for start, end := 0, 0; start < len(decided); start = end {
		first := decided[start]
		for end < len(decided) && decided[end].At.Equal(first.At) && decider(decided[end]) == decider(first) {
			end++
		}
		for i := start; i < end; i++ {
			looks[i] = min(decided[i].Wait(), first.At.Sub(last[decider(first)])) / time.Duration(end-start)
		}
		last[decider(first)] = first.At
	}
	return looks
}
