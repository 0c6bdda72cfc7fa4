package queue

import "github.com/sluice-console/sluice/queue/experiment"

type experimentsSlices struct {
	Experiments *experiment.Service
}

func (q *Queue) wireExperiments() {
	q.Experiments = experiment.New(q.Guard, q.Policies, q.Reviews)
	q.sweeps = append(q.sweeps, q.Experiments.Sweep)
}
