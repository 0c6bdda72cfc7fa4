package web_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent := s.WithToken(s.MachineToken("agent", policy.Agent))
		with := func(members string) string { return `{"key": "k", "title": "t", ` + members + `}` }
		for body, field := range map[string]string{
			``:                                         "key",
			`{"key": "k"}`:                             "title",
			`{"key": "k", "title": "a\u0000"}`:         "title",
			with(`"title": "again"`):                   "title",
			with(`"tilte": "t"`):                       "tilte",
			with(`"blocks": -1`):                       "blocks",
			with(`"blocks": "12"`):                     "blocks",
			with(`"budget_risk": "-1"`):                "budget_risk",
			with(`"budget_risk": 1e99`):                "budget_risk",
			with(`"irreversibility": "maybe"`):         "irreversibility",
			with(`"timeout": 90`):                      "timeout",
			with(`"deadline": "2027-01-05"`):           "deadline",
			with(`"deadline": "2020-01-05T09:00:00Z"`): "deadline",
			with(`"deadline": "2028-01-05T09:00:00Z", "timeout": "1h"`):              "timeout",
			with(`"action": {"args": {}}`):                                           "action.name",
			with(`"action": {"name": "a", "args": {"to": 1, "to": 2}}`):              "action.args.to",
			with(`"choices": [{"id": "approve"}]`):                                   "choices[0].id",
			with(`"evidence": [{"type": "html", "content": "x"}]`):                   "evidence[0].type",
			with(`"evidence": [{"type": "link", "content": "javascript:alert(1)"}]`): "evidence[0].content",
			with(`"evidence": [{"type": "file", "content": "none"}]`):                "evidence[0].content",
		} {
			answer := agent.Post("/api/v1/reviews", body).Want(http.StatusUnprocessableEntity)
			if answer.Field("field") != field || !strings.Contains(answer.Field("detail"), field) ||
				answer.Header.Get("Content-Type") != "application/problem+json" {
				t.Errorf("%s: got %s, want a fault in %s", body, answer.Body, field)
			}
		}
		agent.Post("/api/v1/reviews", `{"key": "k", "title": `).Want(http.StatusBadRequest, "malformed")
		agent.Post("/api/v1/reviews", with(`"metadata": `+strings.Repeat("[", 64)+strings.Repeat("]", 64))).
			Want(http.StatusUnprocessableEntity, "metadata[0]", "nested")
		agent.Post("/api/v1/reviews", with(`"summary": "`+strings.Repeat("x", 1<<20)+`"`)).
			Want(http.StatusRequestEntityTooLarge, "too_large")
		for query, field := range map[string]string{
			"state=open": "state",
			"limit=501":  "limit",
			"cursor=x":   "cursor",
			"stat=all":   "stat",
			"q=%00":      "q",
			"key=%ff":    "",
		} {
			if got := agent.Get("/api/v1/reviews?" + query).Want(http.StatusUnprocessableEntity).Field("field"); got != field {
				t.Errorf("%s: the fault is in %q", query, got)
			}
		}
		agent.Get("/api/v1/reviews/none?wait=30").Want(http.StatusUnprocessableEntity, "wait")
		agent.Get("/api/v1/nothing").Want(http.StatusNotFound, `"code":"not_found"`)

		var zipped bytes.Buffer
		compressor := gzip.NewWriter(&zipped)
		_, _ = compressor.Write(make([]byte, 17<<20))
		s.OK(compressor.Close())
		agent.Header.Set("Content-Encoding", "gzip")
		agent.Post("/api/v1/files", zipped.Bytes()).Want(http.StatusRequestEntityTooLarge)

		if events := s.Events(""); len(events) > 0 {
			t.Errorf("the log has %s", events[0].Type)
		}
	})
}

func TestAReviewComesBackAsItWasSent(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		agent := s.WithToken(s.MachineToken("agent", policy.Agent))
		agent.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as from a bare curl -d
		agent.Header.Set("Idempotency-Key", "ep4/publish")
		agent.Header.Set("Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
		const body = `{"title": "Publish <4>", "budget_risk": 1.5e-05, "timeout": "7d", "metadata": {"z": 1.10, "a": [null]},
			"root_trace_id": "4BF92F35-77B3-4DA6-A3CE-929D0E0E4737", "evidence": [{"type": "json", "content": {"n": 1e3}}]}`
		first := agent.Post("/api/v1/reviews", body).Want(http.StatusCreated,
			`"key":"ep4/publish"`,
			`"irreversibility":"costly"`,
			`"budget_risk":"0.000015"`,
			`"deadline":"2027-01-12T09:00:00Z"`,
			`"votes":[]`,
			`"metadata":{"z":1.10,"a":[null]}`,
			`"content":{"n":1e3}`,
			`"trace_id":"4bf92f3577b34da6a3ce929d0e0e4736"`,
			`"root_trace_id":"4bf92f3577b34da6a3ce929d0e0e4737"`,
		)
		agent.Post("/api/v1/reviews", body).Want(http.StatusOK, first.Body)
		agent.Get("/api/v1/reviews/"+first.Field("id")+"?wait=1ms").Want(http.StatusOK, first.Body)
		agent.Get("/api/v1/reviews?key=ep4/publish").Want(http.StatusOK, strings.TrimSpace(first.Body), `"next":null`)
		agent.Get("/api/v1/events?after=0&limit=1").Want(http.StatusOK, `"type":"review.opened"`, `"next":"1"`)
		agent.Post("/api/v1/reviews", `{"key": "other", "title": "t"}`).
			Want(http.StatusUnprocessableEntity, "Idempotency-Key")
	})
}

func TestTheRequesterCannotApproveByFormAPIOrBatch(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		api := s.WithToken(s.PersonalToken(dana))
		browser := s.SignedIn(dana)
		request := review.Request{
			Key:             "hers",
			Category:        "previs",
			Irreversibility: "reversible",
			Choices:         []review.Choice{{ID: "go"}},
		}
		submitted := s.Submit(dana, request).ID
		request.Key = "for her"
		request.RequestedBy = " Dana"
		for _, id := range []string{submitted, s.Submit(s.Agent("agent"), request).ID} {
			browser.Get(review.Path(id)).Want(http.StatusOK, "someone else must approve it")
			for _, choice := range []string{"approve", "go"} {
				browser.Post(review.Path(id)+"/decision", url.Values{"choice": {choice}, "revision": {"1"}, "checked": {"yes"}}).
					Want(http.StatusForbidden)
				browser.Post("/batch", url.Values{
					"category":       {"previs"},
					"review":         {id},
					"revision-" + id: {"1"},
					"rest":           {choice},
				}).Want(http.StatusForbidden)
				api.Post("/api/v1"+review.Path(id)+"/decision", review.Ballot{Choice: choice, Revision: 1}).
					Want(http.StatusForbidden, "self_approval")
				batch := review.Batch{Reviews: []review.BatchItem{{ID: id, Revision: 1, Choice: choice}}}
				api.Post("/api/v1/reviews/decisions", batch).Want(http.StatusOK, `"state":"pending","code":"self_approval"`)
			}
			if s.Decide(dana, id, review.Reject).State != review.Rejected {
				t.Error("she should be able to reject it")
			}
		}
	})
}

func TestEveryDigitSurvivesDisplayAndAnEdit(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent := s.WithToken(s.MachineToken("agent", policy.Agent))
		browser := s.SignedIn(s.Person("dana", policy.Approver))
		ask := func(key, args string) webtest.Response {
			body := `{"key": "` + key + `", "title": "t", "editable": true, "action": {"name": "erase", "args": ` + args + `}}`
			return agent.Post("/api/v1/reviews", body).Want(http.StatusCreated)
		}
		path := review.Path(ask("a", `{"record": 7301948265510937214, "hard": true}`).Field("id"))
		browser.Get(path).Want(http.StatusOK, "<dd>7301948265510937214</dd>")

		form := url.Values{
			"choice":   {"approve"},
			"revision": {"1"},
			"note":     {"my words"},
			"args":     {`{"record": 1, "record": 2}`},
		}
		browser.Post(path+"/decision", form).
			Want(http.StatusUnprocessableEntity, "duplicate key", "my words", `aria-invalid="true"`)
		form.Set("args", "{\r\n\"record\": 7301948265510937214,\r\n\"hard\": false}")
		browser.Post(path+"/decision", form).Want(http.StatusOK, "Your changes", `+  &#34;hard&#34;: false`)
		form.Set("checked", "yes")
		browser.Post(path+"/decision", form).Want(http.StatusSeeOther)

		decided := agent.Get("/api/v1"+path).
			Want(http.StatusOK, `"state":"approved"`, `"args":{"record":7301948265510937214,"hard":false}}`)
		if decided.Field("digest") != ask("b", `{"hard": false, "record": 7301948265510937214}`).Field("digest") ||
			decided.Field("digest") == ask("c", `{"hard": false, "record": 7301948265510937215}`).Field("digest") {
			t.Error("the digest is not that of the edited arguments, digit for digit")
		}
	})
}

func TestThePolicyIsReplacedWholeOrNotAtAll(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		admin := s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
		const written = "# ours\npressure: {slo: 2m}\n"
		admin.Do(http.MethodPut, "/api/v1/policy", written).Want(http.StatusOK, `"slo":"2m","min_in_flight":5`)
		admin.Do(http.MethodPut, "/api/v1/policy", "pressure:\n  slo: 1h\nrules: [{name: a, when: 'x ==', deny: true}]").
			Want(http.StatusUnprocessableEntity, "line 3", `"line":3`)
		admin.Do(http.MethodPut, "/api/v1/policy", "").Want(http.StatusUnprocessableEntity)
		whole := admin.Get("/api/v1/policy").Want(http.StatusOK, `"slo":"2m"`)

		admin.Header.Set("Accept", "application/yaml")
		admin.Get("/api/v1/policy").Want(http.StatusOK, written)
		admin.Header.Set("If-Match", whole.Header.Get("ETag"))
		admin.Do(http.MethodPut, "/api/v1/policy", whole.Body).Want(http.StatusOK, whole.Body) // what it gives, it takes
		admin.Do(http.MethodPut, "/api/v1/policy", "{}").Want(http.StatusConflict, "revision_changed")
	})
}
