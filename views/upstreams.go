package views

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// UpstreamsPath is the address of the Upstreams page.
const UpstreamsPath = "/upstreams"

// Upstream is a vendor behind the gateway. Nothing in it is secret.
type Upstream struct {
	Name, Kind string
	Host       string // It is empty for a program that Sluice runs.
	Address    string // Agents call this.
	Listen     string
	Budget     string
	Routes     []UpstreamRoute

	LastCall            time.Time
	Trouble             string
	Halted, BreakerOpen bool
	// Stopped says why a program that Sluice runs is not running. It is empty otherwise.
	Stopped string

	// Only the Upstreams page reads these.
	Unknown    int    // It counts the calls whose outcomes are unknown.
	IncidentID string // It is empty unless the vendor has an unresolved incident.
}

func (u Upstream) path() string { return UpstreamsPath + "#upstream-" + u.Name }

// UpstreamRoute is one kind of request that an HTTP upstream passes on.
type UpstreamRoute struct {
	Match, Action        string
	ReadOnly, Repeatable bool
}

func (u Upstream) health() Badge {
	switch {
	case u.Halted:
		return Badge{"Halted", Red}
	case u.Stopped != "":
		return Badge{"Not running", Red}
	case u.BreakerOpen:
		return Badge{"Breaker open", Amber}
	case u.Trouble != "":
		return Badge{"Last call failed", Amber}
	case u.LastCall.IsZero():
		return Badge{Label: "No call since Sluice started"}
	default:
		return Badge{"Answering", Green}
	}
}

func (u Upstream) description() string {
	kinds := map[string]string{
		"http":      "An HTTP API",
		"mcp":       "An MCP server",
		"openai":    "Models with OpenAI’s API",
		"anthropic": "Models with Anthropic’s API",
	}
	if u.Host == "" {
		return kinds[u.Kind] + " that Sluice runs."
	}
	return kinds[u.Kind] + " at " + u.Host + "."
}

func (r UpstreamRoute) handling() string {
	switch {
	case r.ReadOnly:
		return "Only reads"
	case r.Repeatable:
		return "Needs an approval; may be repeated"
	default:
		return "Needs an approval"
	}
}

const mcpSettings = `{
  "mcpServers": {
    %q: {
      "type": "http",
      "url": %q,
      "headers": {"Authorization": "Bearer ${SLUICE_TOKEN}"}
    }
  }
}`

// snippet gives the lines that point a client at the upstream.
func (u Upstream) snippet() string {
	switch u.Kind {
	case "mcp":
		return fmt.Sprintf(mcpSettings, u.Name, u.Address)
	case "openai":
		return "export OPENAI_BASE_URL=" + u.Address + "\nexport OPENAI_API_KEY=$SLUICE_TOKEN"
	case "anthropic":
		return "export ANTHROPIC_BASE_URL=" + u.Address + "\nexport ANTHROPIC_API_KEY=$SLUICE_TOKEN"
	}
	// A read-only route is the safest one to try.
	route := u.Routes[max(0, slices.IndexFunc(u.Routes, func(r UpstreamRoute) bool { return r.ReadOnly }))]
	match := strings.Fields(route.Match)
	method := strings.ToUpper(match[0])
	path := strings.NewReplacer("{", "YOUR_", "...}", "", "}", "").Replace(match[1])
	command := "curl -X " + method
	switch method {
	case "GET":
		command = "curl"
	case "HEAD":
		command = "curl --head"
	}
	return command + " " + u.Address + path + " \\\n  -H \"Authorization: Bearer $SLUICE_TOKEN\""
}

const firstUpstreams = `upstreams:
  bank:
    kind: http
    url: https://api.bank.example
    headers: {Authorization: "Bearer ${BANK_KEY}"}
    routes:
      - {match: "POST /v1/refunds", action: refund.issue}
      - {match: "GET /v1/charges/{id}", read_only: true}`
