package queue

type incidentsSlices struct{}

func (q *Queue) wireIncidents() {}
