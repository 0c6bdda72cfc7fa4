package gateway

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/gateway/meter"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/wire"
)

// maxModelRequest leaves room for a long conversation with some images in it.
const maxModelRequest = wire.MaxFile

// meteredPaths are the endpoints that are paid for by the token. Each takes a POST.
var meteredPaths = map[upstream.Kind]map[string]meter.API{
	upstream.OpenAI:    {"/chat/completions": meter.Chat, "/responses": meter.Responses, "/embeddings": meter.Embeddings},
	upstream.Anthropic: {"/messages": meter.Messages},
}

// countingPaths are the endpoints that count a request's tokens for nothing.
var countingPaths = map[upstream.Kind]string{
	upstream.OpenAI:    "/responses/input_tokens",
	upstream.Anthropic: "/messages/count_tokens",
}

// versionHeaders choose a version or a feature of a vendor's API, so they are forwarded without being listed.
var versionHeaders = []string{"Anthropic-Version", "Anthropic-Beta", "Openai-Beta"}

// modelHandler serves an upstream of the kind openai or anthropic.
//
// No part of a prompt or an answer may reach the store or the log. That includes a vendor's error, which can quote
// the prompt.
type modelHandler struct {
	g      *Gateway
	prices priceList
}

func (modelHandler) close() {}

func (h modelHandler) serve(r *request) error {
	// Some clients have /v1 in their base URL, and others add it to each path.
	endpoint := strings.TrimPrefix(r.path, "/v1")
	api, metered := meteredPaths[r.link.Kind][endpoint]
	switch {
	case metered && r.Method == http.MethodPost:
		return h.serveMetered(r, api)
	case isFree(r.link.Kind, r.Method, endpoint):
		return h.serveFree(r)
	default:
		const format = "Sluice cannot meter %s %s, so nothing was sent; a call that it cannot charge is never passed on"
		return problem.New(problem.Invalid, "unmetered_endpoint", format, r.Method, words.Clip(r.path, 200))
	}
}

// isFree reports whether an endpoint is known to cost nothing and to change nothing.
func isFree(kind upstream.Kind, method, endpoint string) bool {
	if method != http.MethodGet {
		return method == http.MethodPost && endpoint == countingPaths[kind]
	}
	// Reading a response is how the caller of a background job gets its result.
	readsResponse := kind == upstream.OpenAI && strings.HasPrefix(endpoint, "/responses/")
	return endpoint == "/models" || strings.HasPrefix(endpoint, "/models/") || readsResponse
}

// serveFree makes a read-only call, with the action NAME.read.
func (h modelHandler) serveFree(r *request) error {
	m, err := readModelRequest(r)
	if err != nil {
		return err
	}
	wire.DoneDecoding(r.Context())
	args, err := exactjson.Marshal(map[string]string{"path": r.path, "digest": m.digest(r)})
	if err != nil {
		return err
	}
	c := call{
		link:     r.link,
		actor:    r.actor,
		origin:   r.origin,
		action:   review.Action{Name: r.link.Name + ".read", Args: args},
		title:    "A free call to " + r.link.Name,
		readOnly: true,
	}
	c.send = func(ctx context.Context, _ json.RawMessage, _ string) ending {
		outbound, err := m.outbound(ctx, r)
		if err != nil {
			return c.notSent("the request could not be built")
		}
		return c.passThrough(r.w, outbound)
	}
	_, err = h.g.perform(r.Context(), c)
	return err
}

// modelRequest is all that goes from a caller to a model's vendor, besides the method and the path.
type modelRequest struct {
	query  map[string]string
	header http.Header
	body   []byte
}

func readModelRequest(r *request) (m modelRequest, err error) {
	m.query, err = parseFields("query", r.URL.RawQuery)
	if err != nil {
		return m, err
	}
	m.header = http.Header{}
	for _, name := range slices.Concat(versionHeaders, r.link.ForwardHeaders) {
		if values := r.Header.Values(name); len(values) > 0 {
			m.header[name] = values
		}
	}
	if r.Method == http.MethodGet {
		return m, nil
	}
	m.header.Set("Content-Type", "application/json")
	m.body, err = wire.ReadBody(r.Request, maxModelRequest)
	return m, err
}

// digest stands for the request in its action's arguments, so that an approval is good for that request alone.
//
// Its key is the caller's token. Every replica has that with the request, and the database never does, so nobody who
// reads the log can test a guess at a prompt.
func (m modelRequest) digest(r *request) string {
	mac := hmac.New(sha256.New, []byte("model request "+wire.PresentedToken(r.Request)))
	fmt.Fprintf(mac, "%s\n", encodeFields(m.query))
	_ = m.header.Write(mac) // Writing to a hash never fails.
	mac.Write([]byte("\n"))
	mac.Write(m.body)
	return hex.EncodeToString(mac.Sum(nil))
}

var endsInVersion = regexp.MustCompile(`[^/]/v\d\w*$`)

// vendorPath is what follows the upstream's URL, for a caller's path that may or may not start with /v1.
//
// Anthropic's clients always add /v1 to a base URL, so every server of that format has it there. Servers of OpenAI's
// format differ: some want /v1 after their base and others have none, so the caller's choice stands.
func vendorPath(u *upstream.Upstream, path string) string {
	endpoint := strings.TrimPrefix(path, "/v1")
	switch {
	case strings.HasSuffix(u.URL, "/v1"):
		return endpoint
	case u.Kind == upstream.Anthropic && !endsInVersion.MatchString(u.URL):
		return "/v1" + endpoint
	default:
		return path
	}
}

func (m modelRequest) outbound(ctx context.Context, r *request) (*http.Request, error) {
	target := url.URL{Path: vendorPath(r.link.Upstream, r.path), RawQuery: encodeFields(m.query)}
	outbound, err := http.NewRequestWithContext(ctx, r.Method, r.link.URL+target.RequestURI(), nil)
	if err != nil {
		return nil, fmt.Errorf("the address of a call to %s is not valid", r.link.Name) // The cause quotes the URL.
	}
	outbound.Header = m.header
	if len(m.body) > 0 {
		outbound.Body = newPrompt(m.body)
		outbound.ContentLength = int64(len(m.body))
	}
	return outbound, nil
}

// newPrompt returns a request's body. An answer keeps its request alive for as long as it streams, so a large body is
// given a reader that lets go of it once it has been sent, as io.MultiReader does. A small one gets the reader that
// net/http sends in one packet with the header.
func newPrompt(body []byte) io.ReadCloser {
	const small = 16 << 10
	if len(body) <= small {
		return io.NopCloser(bytes.NewReader(body))
	}
	return io.NopCloser(io.MultiReader(bytes.NewReader(body)))
}
