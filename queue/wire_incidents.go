package queue

import "github.com/sluice-console/sluice/queue/incident"

type incidentsSlices struct {
	Incidents *incident.Service
}

func (q *Queue) wireIncidents() {
	q.Incidents = incident.New(q.Guard, q.Policies)
	q.Gate.UseRoots(incident.Ancestors)
	q.sweeps = append(q.sweeps, q.Incidents.Sweep)
}
