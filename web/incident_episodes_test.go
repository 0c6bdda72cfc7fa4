package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/queue/incident"
)

func TestAnIncidentsPageLeadsToAllItsEpisodes(t *testing.T) {
	t.Parallel()
	f := newOutageFixture(t)
	for n := range 6 {
		alert := client.Alert{Name: "Down", Summary: fmt.Sprint("<b>outage ", n+1)}
		f.alert(alert)
		f.alert(alert.Resolved())
	}
	path := incident.Path(f.WithToken(f.PersonalToken(f.dana)).Get("/api/v1/incidents?state=all").Field("items.0.id"))
	dana := f.SignedIn(f.dana)
	dana.Get(path).Want(http.StatusOK, "All 6 episodes", "Episode 2 ", "resolved by itself").Lacks("Episode 1 ")
	dana.Get(path+"/episodes").Want(http.StatusOK, "Episode 1 ", "&lt;b&gt;outage 1")
	dana.Get(path + "/episodes?cursor=x").Want(http.StatusUnprocessableEntity)
}
