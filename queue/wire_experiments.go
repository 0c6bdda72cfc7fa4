package queue

type experimentsSlices struct{}

func (q *Queue) wireExperiments() {}
