package upstream

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// kindsOfField lists the fields that only some kinds have.
var kindsOfField = map[string][]Kind{
	"forward_headers":     {HTTP, OpenAI, Anthropic},
	"idempotency_header":  {HTTP},
	"routes":              {HTTP},
	"command":             {MCP},
	"env":                 {MCP},
	"read_only":           {MCP},
	"repeatable":          {MCP},
	"errors_are_failures": {MCP},
	"budget":              {OpenAI, Anthropic},
	"prices":              {OpenAI, Anthropic},
}

// transportHeaders say how a message travels, which is for the gateway to choose.
var transportHeaders = []string{
	"Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Expect", "Host", "Keep-Alive",
	"Proxy-Connection", "Range", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// neverForwarded are the caller's headers that hold its token, that differ between two tries of one call,
// or that would make the vendor do something other than the route says.
var neverForwarded = []string{
	"Authorization", "Proxy-Authorization", "X-Api-Key", "Cookie",
	"Idempotency-Key", "Traceparent", "Tracestate", "Sluice-Run-Id", "X-Claude-Code-Session-Id", "Session-Id",
	"X-Http-Method", "X-Http-Method-Override", "X-Method-Override",
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

// checkKind refuses a field that the kind would ignore, since whoever wrote it expects it to have an effect.
func (u *Upstream) checkKind(at string, lines yamlfile.Lines) error {
	if !namePattern.MatchString(u.Name) {
		return problem.Field(at, "must have a name of 1 to 64 letters, digits, - or _, starting with a letter or digit")
	}
	if !slices.Contains([]Kind{HTTP, MCP, OpenAI, Anthropic}, u.Kind) {
		return problem.Field(at+".kind", "must be http, mcp, openai or anthropic")
	}
	for _, field := range slices.Sorted(maps.Keys(kindsOfField)) {
		_, given := lines[at+"."+field]
		if given && !slices.Contains(kindsOfField[field], u.Kind) {
			return problem.Field(at+"."+field, "does not apply to an upstream of the kind %s; remove it", u.Kind)
		}
	}
	return nil
}

func (u *Upstream) check(at string) error {
	err := cmp.Or(
		check.Name(at+".project", u.Project),
		u.checkListen(at+".listen"),
		u.checkTimes(at),
		u.checkHeaders(at),
		u.checkForwarded(at),
	)
	switch {
	case err != nil:
		return err
	case u.Kind == HTTP:
		return cmp.Or(u.checkURL(at+".url"), u.prepareRoutes(at+".routes"))
	case u.Kind == MCP:
		return cmp.Or(u.checkServer(at), u.checkTools(at))
	default:
		return cmp.Or(u.checkURL(at+".url"), check.Name(at+".budget", u.Budget), u.preparePrices(at+".prices"))
	}
}

func (u *Upstream) checkURL(field string) error {
	if err := check.WebURL(field, u.URL); err != nil {
		return err
	}
	address, _ := url.Parse(u.URL) // It has just been checked.
	switch {
	case address.User != nil:
		return problem.Field(field, "must hold no user or password; put credentials under headers")
	case strings.Contains(u.URL, "#"):
		return problem.Field(field, "must have no # part")
	case u.Kind == MCP:
		return nil
	case strings.Contains(u.URL, "?"):
		return problem.Field(field, "must have no query, since the caller's path is added to its end")
	}
	u.URL = strings.TrimRight(u.URL, "/")
	return nil
}

func (u *Upstream) checkListen(field string) error {
	if u.Listen == "" {
		return nil
	}
	_, port, splitErr := net.SplitHostPort(u.Listen)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if splitErr != nil || portErr != nil || number == 0 {
		return problem.Field(field, "must be an address with a port, such as 127.0.0.1:8091")
	}
	return nil
}

func (u *Upstream) checkTimes(at string) error {
	if u.Wait.Std() > mostWait {
		return problem.Field(at+".wait", "must be at most 5m; a caller waits longer by calling again")
	}
	if u.Timeout.Std() == 0 || u.Timeout.Std() > mostTimeout {
		return problem.Field(at+".timeout", "must be more than 0s and at most 1h")
	}
	return nil
}

// checkHeaders also gives the names their canonical spelling.
func (u *Upstream) checkHeaders(at string) error {
	canonical := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(u.Headers)) {
		field, value := at+".headers."+name, u.Headers[name]
		if value == "" {
			// In {A: b, c}, the end of a value with a comma becomes a name, so the error must not repeat it.
			return problem.Field(at+".headers", "has a header with no value; put a value that has a comma in quotes")
		}
		if err := checkHeaderName(field, name); err != nil {
			return err
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return problem.Field(field, "must be one line, with no control characters")
		}
		name = http.CanonicalHeaderKey(name)
		if _, twice := canonical[name]; twice {
			return problem.Field(field, "is given twice; upper and lower case are the same in a header's name")
		}
		canonical[name] = value
	}
	u.Headers = canonical
	if u.IdempotencyHeader == "" {
		return nil
	}
	u.IdempotencyHeader = http.CanonicalHeaderKey(u.IdempotencyHeader)
	if _, fixed := u.Headers[u.IdempotencyHeader]; fixed {
		return problem.Field(at+".idempotency_header", "is also under headers; remove it there")
	}
	return checkHeaderName(at+".idempotency_header", u.IdempotencyHeader)
}

func (u *Upstream) checkForwarded(at string) error {
	for i, name := range u.ForwardHeaders {
		field := fmt.Sprintf("%s.forward_headers[%d]", at, i)
		if err := checkHeaderName(field, name); err != nil {
			return err
		}
		name = http.CanonicalHeaderKey(name)
		if slices.Contains(neverForwarded, name) || name == u.IdempotencyHeader {
			return problem.Field(field, "cannot be forwarded: it holds a token, a key, a run, a trace or a method")
		}
		if _, fixed := u.Headers[name]; fixed {
			return problem.Field(field, "is also under headers; keep it in one place")
		}
		u.ForwardHeaders[i] = name
	}
	return nil
}

func checkHeaderName(field, name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return problem.Field(field, "must be the name of a header, such as Bank-Account")
	}
	if slices.Contains(transportHeaders, http.CanonicalHeaderKey(name)) {
		return problem.Field(field, "is a header that only the gateway may set")
	}
	return nil
}

// checkServer requires one way to reach an MCP server.
func (u *Upstream) checkServer(at string) error {
	switch {
	case (len(u.Command) == 0) == (u.URL == ""):
		return problem.Field(at, "needs either command or url, and not both")
	case u.URL != "" && len(u.Env) > 0:
		return problem.Field(at+".env", "is for a command; a server with a url takes headers")
	case u.URL != "":
		return u.checkURL(at + ".url")
	case len(u.Headers) > 0:
		return problem.Field(at+".headers", "is for a server with a url; a command takes env")
	case slices.Contains(slices.Collect(maps.Values(u.Env)), ""):
		return problem.Field(at+".env", "has a variable with no value; put a value that has a comma in quotes")
	default:
		return check.Required(at+".command[0]", u.Command[0])
	}
}

func (u *Upstream) checkTools(at string) error {
	lists := map[string][]string{
		"read_only":           u.ReadOnly,
		"repeatable":          u.Repeatable,
		"errors_are_failures": u.ErrorsAreFailures,
	}
	for _, list := range slices.Sorted(maps.Keys(lists)) {
		for i, tool := range lists[list] {
			if err := check.Key(fmt.Sprintf("%s.%s[%d]", at, list, i), tool); err != nil {
				return err
			}
		}
	}
	return nil
}

// preparePrices checks the prices, and fills in the defaults that depend on the kind.
func (u *Upstream) preparePrices(at string) error {
	if len(u.Prices) == 0 {
		return problem.Field(at, "is required, since a model with no price cannot be called")
	}
	for _, model := range slices.Sorted(maps.Keys(u.Prices)) {
		if err := u.Prices[model].check(at + "." + model); err != nil {
			return err
		}
		if u.Kind == Anthropic {
			u.Prices[model] = u.Prices[model].withAnthropicsCacheWrites()
		}
	}
	return nil
}

// withAnthropicsCacheWrites fills in the prices of writing to the cache, if the file leaves them out. Anthropic charges
// 1.25 times the input's price for its short cache and twice for its long one, so the input's price would be too low.
func (p Price) withAnthropicsCacheWrites() Price {
	input := *p.Input
	if p.CacheWrite == nil {
		p.CacheWrite = new(input + (input+3)/4) // The quarter is rounded up.
	}
	if p.CacheWriteLong == nil {
		p.CacheWriteLong = new(max(2*input, *p.CacheWrite))
	}
	return p
}

func (p Price) check(at string) error {
	if p.Input == nil {
		return problem.Field(at+".input", "is required; for a model that is free, write 0")
	}
	negative := func(amount *money.Amount) bool { return amount != nil && *amount < 0 }
	amounts := []*money.Amount{p.Input, p.CachedInput, p.CacheWrite, p.CacheWriteLong, p.Output, p.MaxCall}
	if slices.ContainsFunc(amounts, negative) || p.MaxOutput < 0 {
		return problem.Field(at, "cannot have a negative number")
	}
	return nil
}
