package gateway

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/wire"
)

// Prefix starts the path of every request to the gateway. The upstream's name follows it.
const Prefix = wire.GatewayPrefix

// runHeaders name the run, in the order in which they are tried. The later ones are coding agents' own.
var runHeaders = []string{"Sluice-Run-Id", "X-Claude-Code-Session-Id", "Session-Id"}

// request is an agent's authenticated request to one upstream. Its body has not been read.
type request struct {
	*http.Request
	w      http.ResponseWriter
	link   *link
	actor  policy.Actor
	origin trace.Origin
	// path is what follows the upstream's name, decoded. It is empty or starts with a slash, and has one reading.
	path string
}

// Serve answers a request under Prefix. If it returns an error before the answer has begun,
// the caller must send that with Refuse. After that, it must cut the connection.
func (g *Gateway) Serve(w http.ResponseWriter, r *http.Request) error {
	actor, err := g.tokens.Authenticate(r)
	if err != nil {
		return err
	}
	// A person's token in an agent's hands could approve that agent's own calls.
	if !actor.Holds(policy.Agent) {
		const advice = "the gateway takes an agent's token; create one with the role agent"
		return problem.New(problem.Forbidden, "forbidden", advice)
	}
	rest := strings.TrimPrefix(r.URL.EscapedPath(), Prefix)
	name, _, _ := strings.Cut(rest, "/")
	l, err := g.acquire(actor.Project, name)
	if err != nil {
		return err
	}
	defer l.requests.Done()

	if l.Kind == upstream.MCP {
		if err := wire.CheckOrigin(r, g.q.PublicURL); err != nil {
			return err
		}
	}
	path, err := decodePath(rest[len(name):])
	if err != nil {
		return err
	}
	origin, err := originOf(r, actor)
	if err != nil {
		return err
	}
	return l.handler.serve(&request{Request: r, w: w, link: l, actor: actor, origin: origin, path: path})
}

// OneUpstream serves a single upstream at the root of an address, through the handler of the whole server.
func OneUpstream(name string, server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/") {
			http.NotFound(w, r)
			return
		}
		address := *r.URL
		address.Path = Prefix + name + r.URL.Path
		address.RawPath = Prefix + name + r.URL.EscapedPath()
		moved := r.WithContext(r.Context())
		moved.URL = &address
		server.ServeHTTP(w, moved)
	})
}

func originOf(r *http.Request, actor policy.Actor) (trace.Origin, error) {
	origin := trace.Origin{TraceID: actor.Trace}
	for _, name := range runHeaders {
		run, err := oneHeader(r.Header, name)
		if err != nil {
			return trace.Origin{}, err
		}
		if run != "" {
			origin.RunID = run
			return origin, check.Line(name, run, check.MaxKey)
		}
	}
	return origin, nil
}

// oneHeader reads a header that may be left out, and may not come twice.
func oneHeader(header http.Header, name string) (string, error) {
	if len(header.Values(name)) > 1 {
		return "", ambiguous("the header %s comes twice; send it once", name)
	}
	return header.Get(name), nil
}

// decodePath decodes a path, unless a vendor could take it for another path than the one that a route matches.
func decodePath(escaped string) (string, error) {
	if strings.Contains(strings.ToLower(escaped), "%2f") {
		return "", ambiguous("the path has an encoded slash")
	}
	path, err := url.PathUnescape(escaped)
	if err != nil {
		return "", ambiguous("the path has a %% that encodes nothing")
	}
	return path, checkPath(path)
}

// checkPath refuses what some servers rewrite in a decoded path before they route it.
func checkPath(path string) error {
	if err := check.Line("the path", path, maxPath); err != nil {
		return err
	}
	if strings.ContainsAny(path, `\;%?#`) {
		return ambiguous(`the path has one of \ ; %% ? and #, which servers read in different ways`)
	}
	if strings.Contains(path, "//") {
		return ambiguous("the path has an empty segment")
	}
	for segment := range strings.SplitSeq(path, "/") {
		if segment := strings.TrimSpace(segment); segment == "." || segment == ".." {
			return ambiguous("the path has a . or .. segment")
		}
	}
	return nil
}

// checkSpelling refuses a path that matches a route, but which the vendor may take for an earlier route's.
func (l *link) checkSpelling(matched *upstream.Route, path string) error {
	if earlier, found := l.Lookalike(matched, path); found {
		return ambiguous("some servers take this path for that of the route %s; spell it as that route does", earlier.Match)
	}
	return nil
}

const maxPath = 2000

// ambiguous refuses a request that Sluice and the vendor might read in different ways.
func ambiguous(format string, args ...any) error {
	return problem.New(problem.Malformed, "ambiguous_request", format, args...)
}
