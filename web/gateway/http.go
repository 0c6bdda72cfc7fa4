package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/wire"
)

// httpHandler serves an upstream of the kind http.
type httpHandler struct{ g *Gateway }

func (httpHandler) close() {}

// httpCall is a request that a route has named.
type httpCall struct {
	call
	request   *request
	route     *upstream.Route
	mediaType string
}

func (h httpHandler) serve(r *request) error {
	c, err := newHTTPCall(r)
	if err != nil {
		return err
	}
	wire.DoneDecoding(r.Context())
	replied, err := h.g.perform(r.Context(), c.call)
	if err != nil || c.readOnly {
		return err // A read-only call has written its answer as it came.
	}
	return c.writeReply(replied)
}

func newHTTPCall(r *request) (*httpCall, error) {
	route, found := r.link.Route(r.Method, r.path)
	if !found {
		const format = "the upstream %s has no route for %s %s, so nothing was sent; whoever runs Sluice can add one"
		return nil, problem.New(problem.NotFound, "no_route", format, r.link.Name, r.Method, words.Clip(r.path, 200))
	}
	if err := r.link.checkSpelling(route, r.path); err != nil {
		return nil, err
	}
	arguments, mediaType, err := readArguments(r)
	if err != nil {
		return nil, err
	}
	if err := arguments.check(r.link.ForwardHeaders, mediaType); err != nil {
		return nil, err
	}
	args, err := exactjson.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	key, err := idempotencyKeyOf(r)
	if err != nil {
		return nil, err
	}
	c := &httpCall{request: r, route: route, mediaType: mediaType}
	c.call = call{
		link:           r.link,
		actor:          r.actor,
		origin:         r.origin,
		action:         review.Action{Name: route.Action, Args: args},
		title:          words.Clip(route.Action+" at "+r.link.Name+" ("+route.Match+")", check.MaxKey),
		variant:        r.Method + " " + mediaType,
		idempotencyKey: key,
		readOnly:       route.ReadOnly,
		repeatable:     route.Repeatable,
		checkEdit:      c.checkEdited,
		normalizeEdit:  normalizeArguments,
		send:           c.sendAndKeep,
	}
	if route.ReadOnly {
		c.send = c.sendAndStream
	}
	return c, nil
}

// idempotencyKeyOf reads the caller's key. A vendor's own client sends it under the vendor's name for it.
func idempotencyKeyOf(r *request) (string, error) {
	for _, name := range []string{r.link.IdempotencyHeader, "Idempotency-Key"} {
		key, err := oneHeader(r.Header, name)
		if err != nil {
			return "", err
		}
		if key != "" {
			return key, check.Line(name, key, check.MaxKey)
		}
	}
	return "", nil
}

// checkEdited accepts a reviewer's arguments if they still make a request of the same route.
func (c *httpCall) checkEdited(args json.RawMessage) error {
	var edited httpArguments
	if err := exactjson.Decode(args, &edited); err != nil {
		return err
	}
	if err := checkPath(edited.Path); err != nil {
		return err
	}
	if route, _ := c.link.Route(c.request.Method, edited.Path); route != c.route {
		return problem.Field("path", "must still match the route %s", c.route.Match)
	}
	if err := c.link.checkSpelling(c.route, edited.Path); err != nil {
		return err
	}
	return edited.check(c.link.ForwardHeaders, c.mediaType)
}

// outbound builds the request to the vendor from arguments that have been checked.
func (c *httpCall) outbound(ctx context.Context, args json.RawMessage) (*http.Request, error) {
	var arguments httpArguments
	if err := exactjson.Unmarshal(args, &arguments); err != nil {
		return nil, err
	}
	body, err := arguments.encodeBody(c.mediaType)
	if err != nil {
		return nil, err
	}
	target := url.URL{Path: arguments.Path, RawQuery: encodeFields(arguments.Query)}
	address := c.link.URL + target.RequestURI()
	outbound, err := http.NewRequestWithContext(ctx, c.request.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the address of a call to %s is not valid", c.link.Name) // The cause quotes the URL.
	}
	if accept := c.request.Header.Values("Accept"); len(accept) > 0 {
		outbound.Header["Accept"] = accept
	}
	for name, value := range arguments.Headers {
		outbound.Header.Set(name, value)
	}
	if c.mediaType != "" {
		outbound.Header.Set("Content-Type", c.mediaType)
	}
	return outbound, nil
}
