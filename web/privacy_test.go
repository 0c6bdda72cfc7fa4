package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

// observer is somebody who looks for markers.
type observer struct {
	name  string
	roles []string // as accessRule.allowed names them
	token string
	// person is zero for a machine or a stranger, who has no session.
	person  policy.Actor
	session *webtest.Caller
}

func (f *privateFixture) personWho(person policy.Actor) *observer {
	o := &observer{name: person.Name, person: person, token: f.PersonalToken(person), session: f.SignedIn(person)}
	for _, role := range person.Roles {
		o.roles = append(o.roles, string(role))
	}
	return o
}

func (f *privateFixture) machineWho(name string, role policy.Role) *observer {
	return &observer{name: name, roles: []string{string(role)}, token: f.MachineToken(name, role)}
}

// outsiders has one of each kind. The colleague has every role that sees no private work.
func (f *privateFixture) outsiders() []*observer {
	return []*observer{
		f.personWho(f.Person("viewer", policy.Viewer)),
		f.personWho(f.TeamMember("colleague", "support", policy.Approver, policy.BudgetOwner, policy.ExperimentReviewer)),
		f.personWho(f.TeamMember("leaver", "finance")),
		f.machineWho("agent", policy.Agent),
		f.machineWho("monitor", policy.Monitor),
		f.machineWho("lab", policy.Lab),
		{name: stranger, roles: []string{stranger}},
		f.personWho(f.Person("operator", policy.Operator)), // It comes last, since its commands settle the outcome.
	}
}

func (o *observer) isOperator() bool { return slices.Contains(o.roles, string(policy.Operator)) }

// wantNoMarker fails if an outsider was told something private.
func (f *privateFixture) wantNoMarker(o *observer, where, told string) {
	f.T.Helper()
	for _, marker := range f.markers {
		if strings.Contains(told, marker) && (!o.isOperator() || !slices.Contains(f.inDoubt, marker)) {
			f.T.Errorf("%s found %s in %s", o.name, marker, where)
			return
		}
	}
}

// probe is one request.
type probe struct {
	rule accessRule
	path string
	body any
	// id is the private review, action, file or allowance that the path names, if it names one.
	id string
	// staysOpen is set if an insider could read the path, and it names nothing private.
	staysOpen bool
}

func (p probe) method() string {
	method, _, _ := strings.Cut(p.rule.route, " ")
	return method
}

// probes makes requests for every route of the server, from its row in the table of access rules. It sends the row's
// own request, and then the same with each planted ID in place of the route's parameter.
func (f *privateFixture) probes(t *testing.T) []probe {
	rules := map[string]accessRule{}
	for _, rule := range allAccessRules() {
		rules[rule.route] = rule
	}
	elsewhere := newFixture(webtest.SQLite(t)) // A row may change the policy, or sign its caller in as an admin.
	var probes []probe
	for _, route := range f.Server.Routes() {
		rule, covered := rules[route]
		if !covered {
			t.Errorf("%s has no access rule, so nothing checks that it keeps private work private", route)
			continue
		}
		_, pattern, _ := strings.Cut(route, " ")
		own := probe{rule: rule, path: pattern}
		if rule.request != nil {
			own.path, own.body = rule.request(elsewhere)
		}
		probes = append(append(probes, own), f.withPlantedIDs(own, pattern)...)
	}
	for _, aimed := range f.aimedRequests() {
		path, _, _ := strings.Cut(aimed.path, "?")
		route := aimed.method + " " + strings.Replace(path, "/payroll/", "/:name/", 1)
		if _, isRoute := rules[route]; !isRoute {
			t.Fatalf("%s is no route", route)
		}
		probes = append(probes, probe{rule: rules[route], path: aimed.path, body: aimed.body})
	}
	return probes
}

// namesNoWork has the words that come before a parameter which names no work, so no planted ID could fill it.
var namesNoWork = strings.Fields("static setup invitations enter people tokens channels deliveries halts")

// withPlantedIDs fills a route's first parameter. If it is of a sort that this test does not know, it tries every ID.
func (f *privateFixture) withPlantedIDs(own probe, pattern string) (probes []probe) {
	before, rest, hasParameter := strings.Cut(pattern, "/:")
	sort := before[strings.LastIndex(before, "/")+1:]
	if !hasParameter || slices.Contains(namesNoWork, sort) {
		return nil
	}
	after := rest[strings.IndexByte(rest+"/", '/'):]
	at := func(id string) probe { return probe{rule: own.rule, path: before + "/" + id + after, body: own.body} }
	for _, id := range f.public[sort] {
		probes = append(probes, at(id))
	}
	for _, id := range f.private[sort] {
		p := at(id)
		p.id = id
		probes = append(probes, p)
	}
	if len(probes) == 0 {
		for _, ids := range f.private {
			probes = append(probes, at(ids[0]))
		}
	}
	return probes
}

type aimedRequest struct {
	method, path string
	body         any
}

// aimedRequests name private work in a query or a body, which a row of the table cannot know how to do.
func (f *privateFixture) aimedRequests() (aimed []aimedRequest) {
	pending, folded := f.private["reviews"][0], f.private["reviews"][1]
	paths := strings.Fields(`
		/?tab=all /?tab=all&q=nordwind /?tab=decided /?tab=due /?tab=oldest /?tab=all&open=REVIEW /?team=finance /?team=*
		/batch?category=invoices /outcomes?key=paid /outcomes?vendor=bank /agents/cancel-reviews?agent=billing
		/search?q=nordwind /search?q=pending /search?q=paid /search?q=REVIEW /search?q=month-end /search?q=TRACE
		/audit?subject=REVIEW /audit?subject=paid /audit?type=file. /audit?type=budget. /audit?actor=fay
		/audit/export?format=csv /audit/export?format=jsonl /audit/export?subject=pending
		/api/v1/reviews?state=all /api/v1/reviews?state=all&q=nordwind /api/v1/reviews?key=pending
		/api/v1/reviews?run_id=month-end /api/v1/actions?key=paid /api/v1/actions?state=unknown
		/api/v1/reviews?team=finance /load?team=finance /allowances?state=all /api/v1/events?limit=500
	 /api/v1/allowances?state=all&q=nordwind`)
	for _, path := range paths {
		path = strings.NewReplacer("REVIEW", pending, "TRACE", privateOrigin.TraceID).Replace(path)
		aimed = append(aimed, aimedRequest{http.MethodGet, path, nil})
	}
	post := func(path, format string, args ...any) {
		aimed = append(aimed, aimedRequest{http.MethodPost, "/api/v1" + path, fmt.Sprintf(format, args...)})
	}
	const pay = `"action": {"name": "invoice.pay", "args": {"text": "a guess"}}`
	post("/reviews", `{"key": "pending", "title": "t", %s}`, pay)
	post("/reviews", `{"key": "mine", "title": "t", "supersedes": %q, %s}`, pending, pay)
	post("/reviews/decisions", `{"reviews": [{"id": %q, "revision": 2, "choice": "approve"}]}`, folded)
	post("/actions", `{"key": "paid", %s}`, pay)
	post("/actions", `{"key": "mine", "fallback_for": "paid", %s}`, pay)
	for _, id := range f.private["reviews"] {
		post("/actions", `{"key": "mine", "review_id": %q, %s}`, id, pay)
	}
	post("/budgets/payroll/top-ups", `{"key": "granted", "amount": 1, "reason": "again"}`)
	post("/statements/preview", "key,status,amount,remote_id\npaid,paid,10,other\nsettled,paid,11,other")
	return aimed
}

// send makes a request as the observer. A page is told that it had shown every private row, as a refresh would say.
func (f *privateFixture) send(o *observer, p probe) (status int, told string) {
	caller := f.WithToken(o.token)
	switch {
	case o.session == nil || isForPrograms(p.rule.route):
	case p.rule.route == "POST /logout":
		caller = f.SignedIn(o.person)
	default:
		caller = o.session
		caller.Header.Set("Sluice-Rows", strings.Join(slices.Concat(f.private["reviews"], f.private["actions"]), " "))
	}
	answer := caller.Do(p.method(), p.path, p.body)
	return answer.Status, fmt.Sprint(answer.Header, answer.Body)
}

// tryAsOutsider sends each probe that is a read, or else each that is a command.
func (f *privateFixture) tryAsOutsider(o *observer, probes []probe, reads bool) {
	f.T.Helper()
	refused := map[string]bool{}
	for _, p := range probes {
		allowed := slices.ContainsFunc(o.roles, func(role string) bool {
			return slices.Contains(strings.Fields(p.rule.allowed), role)
		})
		// Where the role itself is refused, one private ID shows as much as all of them would.
		if (p.method() == http.MethodGet) != reads || (!allowed && p.id != "" && refused[p.rule.route]) {
			continue
		}
		refused[p.rule.route] = p.id != ""
		before := f.lastSeq()
		status, told := f.send(o, p)
		where := p.method() + " " + p.path
		f.wantNoMarker(o, where, told)
		// Hiding an item must not take down the page or the list that it would have been on.
		if status == http.StatusInternalServerError || (allowed && p.staysOpen && status == http.StatusNotFound) {
			f.T.Errorf("%s as %s: status %d", where, o.name, status)
		}
		if p.id == "" || !allowed || (o.isOperator() && slices.Contains(f.unknown, p.id)) {
			continue
		}
		if status != http.StatusNotFound || f.lastSeq() != before {
			f.T.Errorf("%s as %s: status %d and %d events, want 404 and none", where, o.name, status, f.lastSeq()-before)
		}
	}
}

func (f *privateFixture) lastSeq() int64 {
	seq, err := store.LastSeq(f.Read(), f.Project)
	f.OK(err)
	return seq
}

func TestNoOutsiderFindsAPrivateMarkerOnAnyRoute(t *testing.T) {
	testenv.Slow(t, "it sends every route as every kind of outsider")
	t.Parallel()
	f := newPrivateFixture(webtest.SQLite(t))
	outsiders := f.outsiders()
	f.plant()
	f.SetTeams(policy.Actor{Kind: policy.Person, Name: "leaver", Project: f.Project})
	probes := f.probes(t)

	// The same requests show every marker to somebody who may see it, so none is missed for want of asking.
	member := f.personWho(f.fay)
	missing := slices.Clone(f.markers)
	for i, p := range probes {
		if p.method() != http.MethodGet {
			continue
		}
		status, told := f.send(member, p)
		missing = slices.DeleteFunc(missing, func(marker string) bool { return strings.Contains(told, marker) })
		probes[i].staysOpen = status == http.StatusOK && p.id == "" && !strings.Contains(p.path, "open=")
	}
	if len(missing) > 0 {
		t.Errorf("a member of the team never found %v", missing)
	}

	// Reads come first, since commands such as cancelling a run may close the work.
	for _, reads := range []bool{true, false} {
		for _, o := range outsiders {
			f.tryAsOutsider(o, probes, reads)
		}
	}
}

// listen opens a live socket that starts after an event. It returns a function that reads until it hears a text.
func (f *privateFixture) listen(o *observer, after int64) (until func(text string) string) {
	address := fmt.Sprintf("ws%s/live?after=%d", strings.TrimPrefix(f.URL, "http"), after)
	dialer := websocket.Dialer{Jar: o.session.Jar}
	conn, answer, err := dialer.DialContext(f.T.Context(), address, nil)
	f.OK(err)
	f.OK(answer.Body.Close())
	f.T.Cleanup(func() { _ = conn.Close() })
	return func(text string) string {
		var heard strings.Builder
		for !strings.Contains(heard.String(), text) {
			_, message, err := conn.ReadMessage()
			f.OK(err)
			heard.Write(message)
		}
		return heard.String()
	}
}

func TestASocketTellsEachSubscriberOnlyWhatTheyMaySee(t *testing.T) {
	t.Parallel()
	f := newPrivateFixture(webtest.SQLite(t))
	member := f.personWho(f.fay)
	outsiders := slices.DeleteFunc(f.outsiders(), func(o *observer) bool { return o.session == nil })

	// A cover ends by its date, so no event tells the socket.
	cover := f.personWho(f.TeamMember("cover", "finance"))
	until := f.Clock.Now().Add(time.Minute)
	f.OK(f.Accounts.SetTeams(t.Context(), f.Local(), "cover", []account.Membership{{Team: "finance", Until: until}}))
	outsiders = append(outsiders, cover)

	start := f.lastSeq()
	live := map[*observer]func(string) string{}
	for _, o := range append(outsiders, member) {
		live[o] = f.listen(o, start)
		live[o](`"seq"`)
	}
	f.SetTeams(policy.Actor{Kind: policy.Person, Name: "leaver", Project: f.Project})
	live[cover](`"accounts"`)
	f.Clock.Advance(2 * time.Minute)

	f.plant()
	const last = "The last review"
	f.Submit(f.billing, review.Request{Key: "last", Title: last})
	for o, heardLive := range live {
		for how, heard := range map[string]string{"live": heardLive(last), "catching up": f.listen(o, start)(last)} {
			if o != member {
				f.wantNoMarker(o, "a socket, "+how, heard)
			}
			// A file's ID is the digest of its content.
			for _, private := range []string{f.markers[0], f.private["reviews"][0], f.private["files"][0]} {
				if strings.Contains(heard, private) != (o == member) {
					t.Errorf("%s, %s: hearing of %s is %t", o.name, how, private, o != member)
				}
			}
		}
	}
}

func TestNoMCPToolGivesAnotherAgentAMarker(t *testing.T) {
	t.Parallel()
	f := newPrivateFixture(webtest.SQLite(t))
	outsider := f.machineWho("agent", policy.Agent)
	asker := f.MachineToken("asker", policy.Agent)
	billing, err := f.Accounts.Authenticate(t.Context(), asker)
	f.OK(err)
	f.billing = billing
	f.plant()

	calls := map[string][]string{
		"request_approval":  {`{"key": "pending", "title": "t", "action": {"name": "invoice.pay"}}`},
		"request_admission": {`{"key": "a", "count": 1}`},
		"read_budget":       {`{"name": "shared"}`, `{"name": "payroll"}`},
	}
	for _, id := range f.private["reviews"] {
		calls["wait_for_review"] = append(calls["wait_for_review"], `{"id": "`+id+`", "wait": "1ms"}`)
		calls["cancel_review"] = append(calls["cancel_review"], `{"id": "`+id+`"}`)
	}
	callAll := func(token string) string {
		bearer := oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
		transport := &sdk.StreamableClientTransport{Endpoint: f.URL + "/mcp", HTTPClient: bearer}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		f.OK(err)
		defer session.Close()
		var told strings.Builder
		for tool, err := range session.Tools(t.Context(), nil) {
			f.OK(err)
			if len(calls[tool.Name]) == 0 {
				t.Errorf("nothing checks that the tool %s keeps private work private", tool.Name)
			}
			for _, arguments := range calls[tool.Name] {
				result, err := session.CallTool(t.Context(),
					&sdk.CallToolParams{Name: tool.Name, Arguments: json.RawMessage(arguments)})
				f.OK(err)
				f.OK(json.NewEncoder(&told).Encode(result))
			}
		}
		return told.String()
	}
	told := callAll(outsider.token)
	f.wantNoMarker(outsider, "the MCP tools", told)
	if !strings.Contains(told, "key_reused") {
		t.Error("a repeated key was not refused")
	}
	if !strings.Contains(callAll(asker), f.markers[0]) {
		t.Error("the agent that asked found no marker")
	}
}

func TestOnlyAChannelThatARouteNamesForTheTeamGetsAMarker(t *testing.T) {
	t.Parallel()
	f := newPrivateFixture(webtest.SQLite(t))
	f.Policy(privateTeams + `
notifications:
  routes:
    - {channels: [webhook, slack, pagerduty, email], events: ["*"]}
    - {channels: [finance], teams: [finance], events: ["*"]}
`)
	admin := f.Person("root", policy.Admin)
	add := func(name string, to outbound.Destination) {
		f.do(f.Notifications.Add(t.Context(), admin, name, to))
	}
	receivers := map[string]*notifytest.Receiver{}
	kinds := map[string]outbound.Kind{
		"webhook": outbound.Webhook, "slack": outbound.Slack, "pagerduty": outbound.PagerDuty,
		"unrouted": outbound.Webhook, "finance": outbound.Webhook,
	}
	for name, kind := range kinds {
		receivers[name] = notifytest.NewReceiver(t)
		add(name, receivers[name].As(kind))
	}
	mail := notifytest.NewMailServer(t, outbound.NoTLS)
	add("email", mail.Destination)
	mails := make(chan string)
	delivered := make(chan struct{})
	go func() { mails <- readMailUntil(mail, delivered) }()

	f.plant()
	for _, wait := range []time.Duration{0, 0, time.Minute, 2 * time.Hour, 24 * time.Hour} {
		f.Advance(wait)
		f.OK(f.Notifications.Deliver(t.Context()))
	}
	close(delivered)

	sent := map[string]string{"email": <-mails}
	for name, receiver := range receivers {
		for _, request := range receiver.Requests() {
			sent[name] += request.Body
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if sent[name] == "" || sent["email"] == "" {
			t.Errorf("%s or email got no message at all", name)
		}
	}
	if !strings.Contains(sent["finance"], f.markers[0]) {
		t.Error("the team's own channel got no marker")
	}
	delete(sent, "finance")
	for name, messages := range sent {
		f.wantNoMarker(&observer{name: name}, "its messages", messages)
	}
}

// readMailUntil gathers the text of every mail, with its long lines put together again.
func readMailUntil(server notifytest.MailServer, done <-chan struct{}) string {
	var all strings.Builder
	for {
		select {
		case mail := <-server.Inbox:
			all.WriteString(strings.ReplaceAll(mail.Data, "=\r\n", ""))
		case <-done:
			if len(server.Inbox) == 0 {
				return all.String()
			}
		}
	}
}

func TestAPrivateReviewSaysWhoSeesItInChromium(t *testing.T) {
	t.Parallel()
	f := newPrivateFixture(webtest.SQLite(t))
	b := f.Browser(f.fay)
	f.plant()
	b.Open(review.Path(f.private["reviews"][0]))
	b.Sees("article .notice", "the team finance, the team managers, billing (who asked), admins and auditors")
	b.Inspect("private-review")
	b.Open(gate.Path(f.unknown[0]))
	b.Sees("main .notice", "operators (until the outcome is known)")
	b.Inspect("private-action")

	b = f.Reuse(b, f.Person("vera", policy.Viewer))
	b.Open("/runs/" + privateOrigin.RunID)
	b.Sees("main .notice", "private steps that you cannot see")
	b.Open("/audit")
	b.Sees("main", "A private event")
	b.Inspect("private-audit")
}
