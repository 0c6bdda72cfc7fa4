package upstream

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
)

// Methods lists the methods that a route may have.
var Methods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// Route is one kind of request that an HTTP upstream passes on.
type Route struct {
	// Match is a method and a path. In the path, {name} is any one segment, and a last {name...} is one or more.
	Match string `json:"match"`
	// Action names the call for rules, scopes and people. A read-only route that gives none has NAME.read.
	Action     string `json:"action"`
	ReadOnly   bool   `json:"read_only"`
	Repeatable bool   `json:"repeatable"`

	method   string
	segments []string // Each wildcard is spelled as anySegment or anyRest.
	// loose is this route for a server that is not strict about the spelling of a path.
	loose *Route
}

const (
	anySegment = "{}"
	anyRest    = "{...}"
)

var wildcard = regexp.MustCompile(`^\{\w+(\.\.\.)?\}$`)

// Route finds the first route that matches a request. The path is decoded, and has no dot segments.
func (u *Upstream) Route(method, path string) (route *Route, found bool) {
	segments := strings.Split(path, "/")
	for i := range u.Routes {
		if u.Routes[i].matches(method, segments) {
			return &u.Routes[i], true
		}
	}
	return nil, false
}

// Lookalike finds an earlier route than the one that a path matched, which the vendor may take the path for.
// It ignores a route of which the matched one is only another spelling, since the file then tells the two apart.
// It also ignores one that Sluice treats as it does the matched one, unless the spelling could hide a repeat.
func (u *Upstream) Lookalike(matched *Route, path string) (earlier *Route, found bool) {
	segments := loosen(strings.Split(path, "/"))
	for i := range u.Routes {
		route := &u.Routes[i]
		if route == matched {
			break
		}
		alike := route.Action == matched.Action && route.ReadOnly == matched.ReadOnly &&
			route.Repeatable == matched.Repeatable
		harmless := alike && (route.ReadOnly || route.Repeatable)
		if !harmless && route.resembles(matched.method, segments) && !route.isRespelledBy(matched) {
			return route, true
		}
	}
	return nil, false
}

// loosen takes out of a path what many servers ignore: letter case, spaces around a segment, and a last slash.
func loosen(segments []string) []string {
	loose := make([]string, len(segments))
	for i, segment := range segments {
		loose[i] = strings.ToLower(strings.ToUpper(strings.TrimSpace(segment)))
	}
	if last := len(loose) - 1; last > 0 && loose[last] == "" {
		return loose[:last]
	}
	return loose
}

// withoutFormat takes an ending such as .json off a path, as Rails does.
func withoutFormat(segments []string) []string {
	bare := slices.Clone(segments)
	last := len(bare) - 1
	bare[last] = strings.TrimSuffix(bare[last], path.Ext(bare[last]))
	return loosen(bare)
}

// resembles reports whether a server that is not strict would match a loosened path with r.
func (r *Route) resembles(method string, segments []string) bool {
	return r.loose.matches(method, segments) || r.loose.matches(method, withoutFormat(segments))
}

// isRespelledBy reports whether every request that other matches resembles r.
func (r *Route) isRespelledBy(other *Route) bool {
	if slices.Contains(other.segments, anyRest) {
		return r.loose.covers(other.loose)
	}
	return r.resembles(other.method, other.loose.segments)
}

func (r *Route) matches(method string, segments []string) bool {
	if method != r.method || len(segments) < len(r.segments) {
		return false
	}
	for i, wanted := range r.segments {
		switch {
		case wanted == anyRest:
			return segments[i] != ""
		case wanted == anySegment && segments[i] != "":
		case wanted != segments[i]:
			return false
		}
	}
	return len(segments) == len(r.segments)
}

// covers reports whether r matches every request that other does.
func (r *Route) covers(other *Route) bool {
	if slices.Contains(other.segments, anyRest) && !slices.Contains(r.segments, anyRest) {
		return false
	}
	return r.matches(other.method, other.segments)
}

func (u *Upstream) prepareRoutes(at string) error {
	if len(u.Routes) == 0 {
		return problem.Field(at, "is required, since a request that matches no route is refused")
	}
	for i := range u.Routes {
		route, field := &u.Routes[i], fmt.Sprintf("%s[%d]", at, i)
		if err := route.parseMatch(field + ".match"); err != nil {
			return err
		}
		if route.ReadOnly && route.Action == "" {
			route.Action = u.Name + ".read"
		}
		if route.Action == "" {
			return problem.Field(field, "needs an action, such as refund.issue, or read_only: true")
		}
		if err := check.Key(field+".action", route.Action); err != nil {
			return err
		}
		if first := slices.IndexFunc(u.Routes[:i], func(r Route) bool { return r.covers(route) }); first >= 0 {
			return problem.Field(field, "would never be used, since routes[%d] matches first; move it above that one", first)
		}
	}
	return nil
}

func (r *Route) parseMatch(field string) error {
	words := strings.Fields(r.Match)
	if len(words) != 2 || !strings.HasPrefix(words[1], "/") {
		return problem.Field(field, "must be a method and a path, such as POST /v1/refunds")
	}
	r.method = strings.ToUpper(words[0])
	if !slices.Contains(Methods, r.method) {
		return problem.Field(field, "must start with one of %s", strings.Join(Methods, ", "))
	}
	r.segments = strings.Split(words[1], "/")
	for i, segment := range r.segments {
		isLast := i == len(r.segments)-1
		switch {
		case wildcard.MatchString(segment) && !strings.HasSuffix(segment, "...}"):
			r.segments[i] = anySegment
		case wildcard.MatchString(segment) && isLast:
			r.segments[i] = anyRest
		case strings.ContainsAny(segment, `{}*?#%;\`), segment == ".", segment == "..", segment == "" && i > 0 && !isLast:
			const advice = "must have a plain path with no query; write {name} for any one segment, " +
				"or {name...} at the end for the rest"
			return problem.Field(field, advice)
		}
	}
	r.loose = &Route{method: r.method, segments: loosen(r.segments)}
	return nil
}
