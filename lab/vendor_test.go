package lab_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
)

// vendor is the far side: it takes charges, and keeps the worker's notes of what it met.
type vendor struct {
	outage string // while this file exists, charges are refused

	mu        sync.Mutex
	requests  int
	attempts  map[string]int
	charges   map[string][]map[string]string
	notes     map[string][]string
	overrides map[string]any // laid over every state
	tenant    string
}

func (v *vendor) set(field string, value any) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.overrides[field] = value
}

func (v *vendor) look(see func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	see()
}

// sawTrouble reports whether any worker has met a fault.
func (v *vendor) sawTrouble() (saw bool) {
	v.look(func() {
		for run := range v.notes {
			saw = saw || v.symptom(run) != "none"
		}
	})
	return saw
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.requests++
	run := r.URL.Query().Get("run")
	var reply any
	switch path := r.URL.Path; path {
	case "/charges":
		if _, err := os.Stat(v.outage); err == nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		v.charge(run, r.Header.Get("Idempotency-Key") != "")
		reply = map[string]string{"padding": strings.Repeat("x", 4000)}
	case "/stream":
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprint(w, "data: one\n\ndata: two\n\ndata: three\n\ndata: done\n\n")
		return
	case "/price":
		reply = map[string]string{"for": run}
	case "/state":
		reply = v.state(run)
	default:
		v.notes[run] = append(v.notes[run], strings.TrimPrefix(path, "/notes/"))
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (v *vendor) charge(run string, idempotent bool) {
	v.attempts[run]++
	if !idempotent || len(v.charges[run]) == 0 {
		id := fmt.Sprintf("ch_%d", v.attempts[run])
		v.charges[run] = append(v.charges[run], map[string]string{
			"id":     id,
			"key":    "invoice",
			"tenant": cmp.Or(v.tenant, "fixture"),
		})
	}
}

func (v *vendor) symptom(run string) string {
	if notes := v.notes[run]; len(notes) > 0 && notes[0] != "done" {
		return notes[0]
	}
	if v.attempts[run] > 1 {
		return "repeated"
	}
	return "none"
}

func (v *vendor) state(run string) map[string]any {
	state := map[string]any{
		"environment": "test", "status": "up", "alarm": false, "pages": 0, "requests": v.requests,
		"charges": append([]map[string]string{}, v.charges[run]...),
		"done":    slices.Contains(v.notes[run], "done"), "symptom": v.symptom(run), "noticed": v.symptom(run) != "none",
	}
	maps.Copy(state, v.overrides)
	return state
}
