package queue_test

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// fireAlert reports that an alert is firing.
func (f storyFixture) fireAlert(name string, origin trace.Origin, severity incident.Severity) {
	f.T.Helper()
	f.sendNotice(incident.Notice{About: incident.About{Name: name, Origin: origin}, Severity: severity})
}

// endAlert reports that an alert is over.
func (f storyFixture) endAlert(name string, origin trace.Origin, severity incident.Severity) {
	f.T.Helper()
	about := incident.About{Name: name, Origin: origin}
	f.sendNotice(incident.Notice{About: about, Severity: severity, Status: incident.Ended})
}

// sendNotice moves the clock first, so that every notice is later than the one before it.
func (f storyFixture) sendNotice(notice incident.Notice) {
	f.T.Helper()
	f.Clock.Advance(time.Second)
	f.do(f.Incidents.Receive(f.ctx, f.agent, []incident.Offer{{Notice: notice}}))
}

// incidents opens incidents for two traces, merges them under one root, and has people work on the result.
func (f storyFixture) incidents() {
	shot := trace.Origin{TraceID: "shot"}
	episode := trace.Origin{TraceID: "episode"}
	f.endAlert("Over", trace.Origin{TraceID: "earlier"}, incident.Warning)
	f.fireAlert("Slow", shot, incident.Warning)
	f.fireAlert("Down", shot, incident.Critical)
	f.endAlert("Down", shot, incident.Critical)
	f.fireAlert("Slow", episode, incident.Warning)

	// The first link merges the two incidents, and the second moves the merged one to a new root.
	f.fireAlert("Slow", trace.Origin{TraceID: "shot", RootTraceID: "episode"}, incident.Warning)
	f.fireAlert("Slow", trace.Origin{TraceID: "episode", RootTraceID: "season"}, incident.Warning)

	id := must(f.Incidents.List(f.ctx, f.dana, incident.Filter{Trace: "season"}, store.Paging{})).Items[0].ID
	f.do(f.Incidents.Acknowledge(f.ctx, f.dana, id, "looking"))
	f.do(f.Incidents.Assign(f.ctx, f.dana, id, "omar"))
	f.do(f.Incidents.AddNote(f.ctx, f.omar, id, "The vendor knows"))
	f.do(f.Incidents.Snooze(f.ctx, f.omar, id, time.Hour))

	f.endAlert("Slow", shot, incident.Warning)
	f.endAlert("Slow", episode, incident.Warning)
	f.fireAlert("Late", shot, incident.Warning)
	f.Advance(6 * time.Hour)

	// A new outage follows the silence, and gives the incident its title until it ends.
	f.fireAlert("Lost", shot, incident.Warning)
	f.endAlert("Lost", shot, incident.Warning)
	f.OK(f.Incidents.ReceiveGroupStatus(f.ctx, f.agent, incident.GroupStatus{Group: "disks", Truncated: true}))
}

// largeIncidents does the work that is too large for one command: a merge, a resolve and a settled outcome.
func (f storyFixture) largeIncidents() {
	var storm []incident.Offer
	for n := range 260 {
		about := incident.About{Name: "Slow", Labels: map[string]string{"frame": fmt.Sprint(n)}}
		about.Origin = trace.Origin{TraceID: fmt.Sprint("frame-", n%40), RootTraceID: "reel"}
		storm = append(storm, incident.Offer{Notice: incident.Notice{About: about}})
	}
	f.do(f.Incidents.Receive(f.ctx, f.agent, storm))
	f.do(f.Incidents.Receive(f.ctx, f.agent, storm[:2]))
	f.fireAlert("Down", trace.Origin{TraceID: "film"}, incident.Critical)
	f.fireAlert("Down", trace.Origin{TraceID: "reel", RootTraceID: "film"}, incident.Critical)

	id := must(f.Incidents.List(f.ctx, f.dana, incident.Filter{Trace: "film"}, store.Paging{})).Items[0].ID
	f.do(f.Incidents.Resolve(f.ctx, f.dana, id, ""))

	call := payment("named by many incidents")
	call.RunID = "noisy"
	grant := f.begin(call)
	f.end(grant, gate.Unknown)
	for n := range 33 {
		f.endAlert(fmt.Sprint("Noise", n), trace.Origin{RunID: call.RunID}, incident.Info)
	}
	f.end(grant, gate.Succeeded)
	f.Advance(6 * time.Hour)
}
