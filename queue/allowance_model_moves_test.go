package queue_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

type allowanceModel struct {
	*queuetest.World
	truth
	ctx    context.Context
	random *rand.Rand
	admin  policy.Actor
	people []policy.Actor
	agents []policy.Actor

	backup      string
	backedUp    books
	moves, runs int
	mendAt      int
	story       []string
	seen        map[string]int
}

func newAllowanceModel(w *queuetest.World, random *rand.Rand) *allowanceModel {
	m := &allowanceModel{
		World:  w,
		ctx:    w.T.Context(),
		random: random,
		admin:  w.Person("root", policy.Admin),
		people: []policy.Actor{w.Person("dana", policy.Approver), w.Person("omar", policy.Approver)},
		agents: []policy.Actor{w.Agent("first"), w.Agent("second")},
		seen:   map[string]int{},
	}
	m.refused = map[string]bool{}
	m.mayApprove = map[string]bool{"dana": true, "omar": true}
	m.halts = map[string]string{}
	m.applyPolicy(time.Hour, false)
	_, _, err := w.Budgets.Create(m.ctx, m.admin, budget.Request{Name: "all", Ceiling: wholeDollars(100_000)})
	w.OK(err)
	return m
}

// move makes one move, and says what it has shown to be wrong.
func (m *allowanceModel) move() string {
	m.moves++
	if m.moves%50 == 0 {
		m.runs++ // Refusals pile up in a run until little in it can be covered.
	}
	if m.moves == m.mendAt {
		m.mend()
	}
	switch n := m.random.IntN(100); {
	case m.moves == movesInScript/2:
		m.backup, m.backedUp = backUp(m.World), m.copy()
	case m.moves == movesInScript/2+20:
		m.restoreBackup()
	case n < 45:
		return m.ask(m.invent(), "")
	case n < 60:
		return m.decide()
	case n < 87:
		return m.callGate()
	case n < 91:
		return m.revise()
	default:
		oneOf(m, m.revoke, m.cancelRun, m.halt, m.changeRole, m.replaceToken, m.wait, m.wait, m.stepBack, m.changePolicy)()
	}
	return ""
}

func oneOf[T any](m *allowanceModel, options ...T) T { return options[m.random.IntN(len(options))] }

// recent picks one of the last few.
func recent[T any](m *allowanceModel, few int, all []T) T {
	return oneOf(m, all[max(0, len(all)-few):]...)
}

func (m *allowanceModel) chance(oneIn int) bool { return m.random.IntN(oneIn) == 0 }

func (m *allowanceModel) note(event string, details ...any) {
	m.seen[event]++
	m.story = append(m.story, fmt.Sprintf("%s %+v", event, details))
}

// accepted tells a command that was done from one that was refused. Anything else fails the test.
func (m *allowanceModel) accepted(err error) bool {
	if _, refused := problem.As(err); !refused {
		m.OK(err)
	}
	return err == nil
}

func wholeDollars(n int) *money.Amount {
	if n == noAmount {
		return nil
	}
	return new(money.Amount(n) * money.Unit)
}

func (w work) asAction() review.Action {
	return review.Action{Name: w.action, Args: must(json.Marshal(w.args))}
}

// invent makes new work, or more often work that is at most one step from what an allowance was given for.
func (m *allowanceModel) invent() work {
	w := work{
		token:  oneOf(m, m.agents...).TokenID,
		run:    fmt.Sprint("run ", m.runs+m.random.IntN(2)),
		action: oneOf(m, "shell", "shell", "pay", "pay", "read"),
		args:   map[string]string{"command": oneOf(m, "a", "b", "c"), "path": oneOf(m, "x", "y")},
		amount: oneOf(m, noAmount, noAmount, 2, 3),
	}
	models := m.allowances
	if !m.chance(4) {
		models = slices.DeleteFunc(slices.Clone(models), func(a *given) bool {
			return a.faultInTime(m.now) != "" || m.refused[a.first.identity()] || m.agentOf(a.first).TokenID != a.first.token
		})
	}
	if len(models) > 0 && !m.chance(6) {
		w = recent(m, 3, models).first
		w.args = maps.Clone(w.args)
	}
	if m.chance(2) {
		return w
	}
	oneOf(m,
		func() { w.token = oneOf(m, m.agents...).TokenID },
		func() { w.run = fmt.Sprint("run ", m.runs+m.random.IntN(2)) },
		func() { w.action = oneOf(m, "shell", "pay") },
		func() { w.args["command"] = oneOf(m, "a", "b", "c") },
		func() { w.args["path"] = oneOf(m, "x", "y", "secret", "secret") },
		func() { w.args["added"] = "z" },
		func() { delete(w.args, "command") },
		func() { w.amount = oneOf(m, noAmount, 1, 5) },
		func() { w.irreversible = true },
		func() { w.notPlain = true },
		func() { w.requestedBy = oneOf(m, m.people...).Name },
	)()
	return w
}

// agentOf finds who holds the work's token. If that was revoked, it is the holder of a new one with the same name.
func (m *allowanceModel) agentOf(w work) policy.Actor {
	if i := slices.IndexFunc(m.agents, func(a policy.Actor) bool { return a.TokenID == w.token }); i >= 0 {
		return m.agents[i]
	}
	return m.agents[0]
}

func (m *allowanceModel) ask(w work, supersedes string) string {
	agent := m.agentOf(w)
	w.token = agent.TokenID
	request := review.Request{
		Key: ids.New(), Title: "Work", Action: new(w.asAction()), BudgetRisk: wholeDollars(w.amount),
		RequestedBy: w.requestedBy, Editable: true, Revisable: true, Supersedes: supersedes,
		Facts: json.RawMessage(fmt.Sprintf(`{"plain": %t}`, !w.notPlain)),
	}
	request.RunID = w.run
	if w.irreversible {
		request.Irreversibility = risk.Irreversible
	}
	got, _, err := m.Reviews.Submit(m.ctx, agent, request)
	if !m.accepted(err) {
		return ""
	}
	r := &asking{work: w, id: got.ID, asked: w.identity(), pending: got.State == review.Pending}
	m.reviews = append(m.reviews, r)
	if supersedes != "" {
		m.note("revised", supersedes)
		m.closeWhere(func(old *asking) bool { return old.id == supersedes })
	}
	if r.pending {
		m.note("asked", w, got.NotAllowed)
		return ""
	}
	r.permitted = true
	if w.approvedByRule() && supersedes == "" && !got.UnderAllowance() {
		return ""
	}
	if i := slices.IndexFunc(m.allowances, func(a *given) bool { return a.id == got.Allowance.ID }); i >= 0 {
		r.under = m.allowances[i]
	}
	m.note("covered", w, got.Allowance.ID)
	if fault := m.faultInCover(r.under, w, supersedes != ""); fault != "" {
		return "an allowance covered what is " + fault
	}
	r.under.used++
	r.under.spent += max(0, w.amount)
	return ""
}

func (m *allowanceModel) closeWhere(closes func(*asking) bool) {
	for _, r := range m.reviews {
		if closes(r) {
			r.pending, r.permitted = false, false
		}
	}
}

func (m *allowanceModel) revise() string {
	if len(m.reviews) == 0 {
		return ""
	}
	old := recent(m, 6, m.reviews)
	return m.ask(old.work, old.id)
}

func (m *allowanceModel) decide() string {
	pending := slices.DeleteFunc(slices.Clone(m.reviews), func(r *asking) bool { return !r.pending })
	if len(pending) == 0 {
		return ""
	}
	r, person := recent(m, 5, pending), oneOf(m, m.people...)
	choice := review.Approve
	if m.chance(4) {
		choice = oneOf(m, review.Reject, review.RequestChanges)
	}
	ballot := review.Ballot{Choice: choice, Revision: m.Review(r.id).Revision, Note: "checked"}
	approved := r.work
	if choice == review.Approve && m.chance(6) {
		approved.args = map[string]string{"command": "edited", "path": oneOf(m, "x", "y")}
		ballot.Args = approved.asAction().Args
	}
	var allowance *given
	if choice == review.Approve && !m.chance(4) {
		allowance = m.inventAllowance(person.Name, approved)
		ballot.Allow = allowance.asAllow()
	}
	got, err := m.Reviews.Decide(m.ctx, person, r.id, ballot)
	if !m.accepted(err) {
		return ""
	}
	m.note("decided", choice, person.Name, approved)
	if approved.identity() != r.identity() {
		m.note("edited")
	}
	if choice != review.Approve || approved.identity() != r.asked {
		m.refused[r.asked] = true
	}
	if choice != review.Approve {
		for _, earlier := range m.reviews {
			earlier.permitted = earlier.permitted && earlier.identity() != r.asked
		}
	}
	r.work = approved
	r.pending = got.State == review.Pending
	r.permitted = choice == review.Approve && !r.pending && m.mayApprove[person.Name]
	if allowance == nil {
		return ""
	}
	allowance.id = got.GaveAllowance
	m.allowances = append(m.allowances, allowance)
	m.note("allowed", *allowance)
	if fault := m.faultInGiving(allowance); fault != "" {
		return "an allowance was given that is " + fault
	}
	return ""
}

func (m *allowanceModel) inventAllowance(by string, first work) *given {
	length := oneOf(m, 10*time.Minute, 10*time.Minute, time.Hour)
	return &given{
		by: by, first: first, length: length, until: m.now + length,
		same:  oneOf(m, nil, []string{"command"}, []string{"command"}, []string{}),
		count: oneOf(m, 0, 0, 1, 3),
		total: oneOf(m, 0, 0, 7),
	}
}

func (a *given) asAllow() *review.Allow {
	allow := &review.Allow{For: duration.Duration(a.length), Same: a.same}
	if a.count > 0 {
		allow.Count = &a.count
	}
	if a.total > 0 {
		allow.Total = wholeDollars(a.total)
	}
	return allow
}

// callGate tries the action of a review, whatever became of that review. It may leave out the review's ID, and may
// say of the call what it did not say in the review.
func (m *allowanceModel) callGate() string {
	candidates := m.reviews
	if m.chance(2) {
		candidates = slices.DeleteFunc(slices.Clone(m.reviews), func(r *asking) bool { return r.under == nil })
	}
	if len(candidates) == 0 {
		return ""
	}
	r := recent(m, 10, candidates)
	call := r.work
	call.amount = oneOf(m, r.amount, r.amount, r.amount, 4)
	call.irreversible = call.irreversible || m.chance(8)
	request := gate.Request{Key: ids.New(), Action: call.asAction(), Budget: "all", Cost: wholeDollars(call.amount)}
	request.RunID = call.run
	request.ReviewID = oneOf(m, r.id, r.id, "")
	if call.irreversible {
		request.Irreversibility = risk.Irreversible
	}
	agent := m.agentOf(call)
	grant, err := m.Gate.Begin(m.ctx, agent, request)
	if !m.accepted(err) {
		return ""
	}
	must(m.Gate.Report(m.ctx, agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded}))

	var approval *asking
	if i := slices.IndexFunc(m.reviews, func(r *asking) bool { return r.id == grant.Last().ReviewID }); i >= 0 {
		approval = m.reviews[i]
	}
	m.note("passed", call, approval)
	if fault := m.faultInGrant(call, approval); fault != "" {
		return "the gate passed what is " + fault
	}
	if approval != nil {
		approval.permitted = false
	}
	if approval != nil && approval.under != nil {
		m.note("passed under an allowance")
	}
	return ""
}

func (m *allowanceModel) revoke() {
	if len(m.allowances) == 0 {
		return
	}
	a := recent(m, 3, m.allowances)
	_, err := m.Reviews.RevokeAllowance(m.ctx, m.admin, a.id)
	m.accepted(err) // A restore may have forgotten it, and has then ended it.
	a.ended = true
	m.note("revoked", a.id)
}

func (m *allowanceModel) cancelRun() {
	run := m.invent().run
	must(m.Reviews.CancelRun(m.ctx, m.admin, run, ""))
	m.closeWhere(func(r *asking) bool { return r.run == run })
	for _, a := range m.allowances {
		a.ended = a.ended || a.first.run == run
	}
	m.runs++
	m.note("cancelled", run)
}

func (m *allowanceModel) halt() {
	run := oneOf(m, "", m.invent().run)
	halt, _, err := m.Gate.Halt(m.ctx, m.admin, gate.HaltRequest{Target: gate.Target{RunID: run}, Reason: "checking"})
	m.OK(err)
	m.halts[run] = halt.ID
	m.note("halted", run)
	m.mendSoon()
}

func (m *allowanceModel) changeRole() {
	name := oneOf(m, m.people...).Name
	if m.chance(2) {
		m.OK(m.Accounts.SetDisabled(m.ctx, m.admin, name, true))
	} else {
		m.OK(m.Accounts.SetRoles(m.ctx, m.admin, name, []policy.Role{policy.Viewer}))
	}
	m.mayApprove[name] = false
	m.note("demoted", name)
	m.mendSoon()
}

// mendSoon keeps a stop short, so that most of a script is spent where allowances can act.
func (m *allowanceModel) mendSoon() { m.mendAt = m.moves + 3 + m.random.IntN(8) }

// mend lifts every halt, gives people their roles back and applies the usual policy.
func (m *allowanceModel) mend() {
	for _, halt := range must(m.Gate.Halts(m.ctx, m.admin, store.Paging{})).Items {
		must(m.Gate.Lift(m.ctx, m.admin, halt.ID))
	}
	clear(m.halts)
	for _, person := range m.people {
		m.OK(m.Accounts.SetDisabled(m.ctx, m.admin, person.Name, false))
		m.OK(m.Accounts.SetRoles(m.ctx, m.admin, person.Name, person.Roles))
		m.mayApprove[person.Name] = true
	}
	m.applyPolicy(time.Hour, false)
	m.note("mended")
}

func (m *allowanceModel) replaceToken() {
	m.accepted(m.Accounts.RevokeToken(m.ctx, m.admin, "first")) // A restore may have left none.
	m.agents[0] = m.Agent("first")
	m.note("replaced a token")
}

func (m *allowanceModel) wait() {
	length := oneOf(m, 2*time.Minute, 5*time.Minute, 10*time.Minute)
	m.Clock.Advance(length)
	m.now += length
	m.note("waited", length)
}

// stepBack lets time pass and then sets the clock back, after the log has seen the later time.
func (m *allowanceModel) stepBack() {
	m.wait()
	m.Submit(m.agents[1], review.Request{Key: ids.New()})
	m.Clock.Advance(-10 * time.Minute)
	m.note("stepped back")
}

func (m *allowanceModel) changePolicy() {
	m.applyPolicy(oneOf(m, 0, 10*time.Minute, time.Hour, time.Hour), m.chance(2))
	m.note("changed the policy", m.longest, m.needsTwo)
	m.mendSoon()
}

func (m *allowanceModel) applyPolicy(longest time.Duration, needsTwo bool) {
	const source = `
reviews: {allow_for: %s}
pressure: {min_in_flight: 1000, max_in_flight: 1000}
rules:
  - {name: reads, when: action.name == "read", auto_approve: true}
  - {name: shell, when: action.name == "shell", require_approval: true}
  - {name: pay, when: action.name == "pay", quorum: %d}
  - {name: secrets, when: action.args.path == "secret", require_approval: true}`
	quorum := 1
	if needsTwo {
		quorum = 2
	}
	m.Policy(fmt.Sprintf(source, longest, quorum))
	m.longest, m.needsTwo = longest, needsTwo
	for _, a := range m.allowances {
		a.ended = a.ended || a.length > longest
	}
}

// restoreBackup forgets what people said after the backup. What was allowed before it may have been used since.
func (m *allowanceModel) restoreBackup() {
	restore(m.World, m.backup)
	m.books = m.backedUp
	for _, r := range m.reviews {
		r.permitted = false
	}
	for _, a := range m.allowances {
		a.ended = true
	}
	// The script goes back to the allowances that the backup holds, which are the ones that could come back.
	known := func(a *given) bool {
		_, err := m.Reviews.Allowance(m.ctx, m.admin, a.id)
		return m.accepted(err)
	}
	m.allowances = slices.DeleteFunc(m.allowances, func(a *given) bool { return !known(a) })
	m.note("restored")
	if _, err := account.Refresh(m.Read(), m.agents[0], m.Store.Now()); err != nil {
		m.replaceToken()
	}
	m.mend()
}
