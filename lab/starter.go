package lab

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Starter describes a first experiment: one worker, one dependency and one fault.
type Starter struct {
	Worker     []string      // the program and its arguments
	Dependency string        // the URL that the worker calls
	Fault      plan.Response // any but stale_fallback and command, which need more than a starter says
	Boundary   string        // a name for the call; dependency if empty
	Variable   string        // the environment variable in which the worker gets the URL; BOUNDARY_URL if empty
	ID         string        // the plan's; made from the boundary and the fault if empty
}

// FirstPlan is a plan that a Starter wrote.
type FirstPlan struct {
	Source []byte   // YAML, with comments that say what to change
	Notes  []string // what its author must know before running it
}

// starterFault is what a first plan says about one fault.
type starterFault struct {
	Happens   string   // for the hypothesis
	Settings  []string // lines of the plan's fault
	Retried   bool     // A worker gets through it only by calling again, which shows that it noticed.
	MayRepeat bool     // Its main risk is a side effect that happens twice, which the lab cannot see by itself.
	Restarts  int
}

const (
	firstCall = "trigger: {attempt: 1}  # the first call; add method or path to count only some calls"
	briefly   = "lasts: 2s  # from the worker's start; make it longer if the worker is slow to make its first call"
)

var starterFaults = map[plan.Response]starterFault{
	plan.Throttle: {Happens: "a call is refused with 429", Retried: true,
		Settings: []string{firstCall, "retry_after: 1s"}},
	plan.Unavailable: {Happens: "a call is refused with 503", Retried: true, Settings: []string{firstCall}},
	plan.Slow: {Happens: "a reply is slow",
		Settings: []string{firstCall, "delay: 3s  # Make it longer than the worker's deadline, to test that too."}},
	plan.DropReply: {Happens: "a reply is lost after the call took effect", Retried: true, MayRepeat: true,
		Settings: []string{firstCall}},
	plan.Malformed: {Happens: "a reply is a 200 with broken JSON", Retried: true, Settings: []string{firstCall}},
	plan.CutStream: {Happens: "a streamed reply stops short", Retried: true,
		Settings: []string{
			firstCall,
			"after_events: 1  # the whole events, or lines, that pass before the cut",
			"cut: between_events  # The reply ends with no error. Also try mid_event, which breaks the connection.",
		}},
	plan.Redeliver: {Happens: "a request is delivered twice", MayRepeat: true,
		Settings: []string{firstCall, "redelivery: concurrent  # or late"}},
	plan.Latency:   {Happens: "the network is slow", Settings: []string{"delay: 1s"}},
	plan.Bandwidth: {Happens: "the network is narrow", Settings: []string{"rate_kb_per_s: 1"}},
	plan.Reset:     {Happens: "connections are reset for a time", Retried: true, Settings: []string{briefly}},
	plan.Timeout:   {Happens: "no reply comes for a time", Retried: true, Settings: []string{briefly}},
	plan.Kill: {Happens: "it is killed just after a call took effect", MayRepeat: true, Restarts: 1,
		Settings: []string{"trigger: {at: after_effect, attempt: 1}  # or before_effect"}},
	plan.MemoryPressure: {Happens: "memory runs short",
		Settings: []string{"trigger: {at: before_effect, attempt: 1}", "headroom_mb: 64"}},
}

//go:embed starter.yaml.tmpl
var starterTemplate string

// starterValues is what the template reads.
type starterValues struct {
	starterFault
	starterRoute
	Fault                  plan.Response
	ID, Boundary, Variable string
	Command                []string
}

var variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Write makes a plan that is valid and draws no warning. Where an argument of the worker holds the
// dependency's address, the plan has the proxy's.
func (s Starter) Write() (FirstPlan, error) {
	values := starterValues{Fault: s.Fault, Boundary: cmp.Or(s.Boundary, "dependency")}
	values.ID = cmp.Or(s.ID, values.Boundary+"-"+strings.ReplaceAll(string(s.Fault), "_", "-"))
	asVariable := strings.NewReplacer("-", "_", ".", "_", "@", "_", "+", "_")
	values.Variable = cmp.Or(s.Variable, strings.ToUpper(asVariable.Replace(values.Boundary))+"_URL")
	if err := s.validate(values); err != nil {
		return FirstPlan{}, err
	}
	values.starterFault = starterFaults[s.Fault]
	var err error
	values.starterRoute, err = routeTo(s.Dependency, values.Boundary, s.Fault)
	if err != nil {
		return FirstPlan{}, err
	}
	for _, word := range s.Worker {
		values.Command = append(values.Command, values.throughProxy(escapeShellVariables(word)))
	}
	source, err := values.render()
	if err != nil {
		return FirstPlan{}, err
	}
	p, err := plan.Parse(source)
	if err != nil {
		return FirstPlan{}, fmt.Errorf("the plan would not be valid: %w", err)
	}
	return FirstPlan{Source: source, Notes: values.notes(p)}, nil
}

func (s Starter) validate(values starterValues) error {
	if len(s.Worker) == 0 || s.Worker[0] == "" {
		return errors.New("name the worker's command")
	}
	if s.Fault == plan.StaleFallback || s.Fault == plan.Command {
		return fmt.Errorf("the fault %s needs settings of your own. Use --fault unavailable, then edit the plan's fault: "+
			"see Faults in docs/lab.md", s.Fault)
	}
	faults := slices.Sorted(maps.Keys(starterFaults))
	if err := check.OneOf("the fault", s.Fault, faults...); err != nil {
		return fmt.Errorf("%w%s", err, words.DidYouMean(s.Fault, faults))
	}
	if err := cmp.Or(check.Name("the boundary", values.Boundary), check.Name("the plan's ID", values.ID)); err != nil {
		return err
	}
	if !variablePattern.MatchString(values.Variable) {
		return fmt.Errorf("%.80q cannot name an environment variable; give a name such as MODEL_URL, with no value",
			values.Variable)
	}
	return nil
}

func (v starterValues) render() ([]byte, error) {
	list := func(items []string) string {
		quoted := make([]string, len(items))
		for i, item := range items {
			quoted[i] = yamlWord(item)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	parsed, err := template.New("plan").Funcs(template.FuncMap{"word": yamlWord, "list": list}).Parse(starterTemplate)
	if err != nil {
		return nil, err
	}
	var source bytes.Buffer
	err = parsed.Execute(&source, v)
	return source.Bytes(), err
}

func (v starterValues) notes(p *plan.Plan) []string {
	var notes []string
	if !slices.ContainsFunc(v.Command, func(word string) bool { return strings.Contains(word, "${proxy.") }) {
		notes = append(notes, fmt.Sprintf("The worker must call the address that it finds in %s.", v.Variable))
	}
	if v.MayRepeat {
		notes = append(notes, "This fault can make a side effect happen twice, which only the far side's records show. "+
			"The run cannot pass until the plan reads them, or says that there is no side effect: see few-retries in it.")
	} else {
		notes = append(notes, "The plan assumes that the call changes nothing on the far side. "+
			"If it does change something, read the comment about effects in the plan.")
	}
	if v.Host != "" {
		notes = append(notes, fmt.Sprintf("%s is another machine, so it must say that it is %q before the lab starts: "+
			"correct the plan's probe named environment.", v.Host, v.Environment))
	}
	for _, refusal := range Refusals(p) {
		notes = append(notes, "The lab will refuse this plan until you correct it: "+refusal.Error()+".")
	}
	return notes
}

var plainYAML = regexp.MustCompile(`^[A-Za-z][\w./-]*( [\w./-]+)*$`)

// yamlWord writes a text so that YAML reads it back unchanged. Go's escapes are all YAML's too.
func yamlWord(text string) string {
	if plainYAML.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// No variable of the lab starts with a capital.
var shellVariable = regexp.MustCompile(`\$?\$\{[A-Z_]`)

// escapeShellVariables keeps ${HOME} for the worker's shell, and leaves ${run} to the lab.
func escapeShellVariables(word string) string {
	return shellVariable.ReplaceAllStringFunc(word, func(start string) string {
		return "$$" + strings.TrimLeft(start, "$")
	})
}
