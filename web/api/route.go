package api

import (
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/wire"
)

// op describes a route for the OpenAPI document.
type op struct {
	route    string // "POST /reviews/{id}/cancel"
	id       string
	tag      string
	summary  string
	detail   string
	statuses []int    // of success, besides 200
	accepts  []string // media types of a rawBody
	produces []string // media types of a download
	// unpaged is set on a GET that need not reserve memory for a whole page before it reads.
	// Its answer is small, or is a body or events, which the store reserves for by their size.
	// A route that can wait must set it, or it would hold the memory while it waits.
	unpaged bool
}

// The statuses of a route that makes something: 201 at first, 200 for a repeat.
var creates = []int{http.StatusCreated}

type (
	// none stands for no parameters, or no body.
	none struct{}
	// rawBody is a body that is a file, of up to wire.MaxFile.
	rawBody []byte
	// download is a response that is a file.
	download struct {
		mediaType string
		filename  string // set to make browsers save it
		content   []byte
	}
)

// call is one authenticated request.
type call struct {
	ctx     context.Context
	actor   policy.Actor
	request *http.Request
	header  http.Header // of the response
	status  int
}

// createdIf answers 201 instead of 200.
func (c *call) createdIf(created bool) {
	if created {
		c.status = http.StatusCreated
	}
}

// fillKey lets the Idempotency-Key header stand in for a body's key.
func (c *call) fillKey(key *string) error {
	header := c.request.Header.Get("Idempotency-Key")
	if unquoted, err := strconv.Unquote(header); err == nil {
		header = unquoted // the draft standard quotes it; most clients do not
	}
	if *key != "" && header != "" && *key != header {
		return problem.Field("key", "differs from the Idempotency-Key header; send one of them")
	}
	*key = cmp.Or(*key, header)
	return nil
}

type callKey struct{}

// authenticate runs before huma looks at the parameters, so a stranger learns nothing from them.
func (a *API) authenticate(ctx huma.Context, next func(huma.Context)) {
	exchange := humaecho.UnwrapV4(ctx)
	actor, err := a.tokens.Authenticate(exchange.Request())
	if err != nil {
		wire.ProblemFor(err, a.q.Store.Logger()).Write(exchange.Response())
		return
	}
	c := &call{
		ctx:     ctx.Context(),
		actor:   actor,
		request: exchange.Request(),
		header:  exchange.Response().Header(),
		status:  http.StatusOK,
	}
	if c.request.Method == http.MethodGet {
		c.ctx = wire.LimitReads(c.request, actor)
	}
	next(huma.WithValue(ctx, callKey{}, c))
}

type response struct {
	Body func(huma.Context)
}

// route registers a handler. P holds huma's path and query parameters, B is the body and R the result.
// The body is read by exactjson whatever its Content-Type, since huma's reader lets duplicate keys through.
func route[P, B, R any](a *API, o op, handle func(c *call, params P, body B) (R, error)) {
	operation := a.describe(o, reflect.TypeFor[B](), reflect.TypeFor[R]())
	huma.Register(a.huma, operation, func(ctx context.Context, params *P) (*response, error) {
		c := ctx.Value(callKey{}).(*call)
		result, err := serve(c, o, *params, handle)
		return &response{func(out huma.Context) {
			a.answer(humaecho.UnwrapV4(out).Response(), c, result, err)
		}}, nil
	})
}

// serve reads a call's body and passes it to the handler.
func serve[P, B, R any](c *call, o op, params P, handle func(*call, P, B) (R, error)) (any, error) {
	if !o.unpaged {
		if err := store.ReserveMemory(c.ctx, store.PageBytes); err != nil { // It does nothing unless this is a GET.
			return nil, err
		}
	}
	var body B
	if err := readBody(c.request, &body); err != nil {
		return nil, err
	}
	return handle(c, params, body)
}

func readBody(r *http.Request, into any) (err error) {
	switch into := into.(type) {
	case *none:
		return nil
	case *rawBody:
		*into, err = wire.ReadBody(r, wire.MaxFile)
		return err
	}
	data, err := wire.ReadBody(r, wire.MaxJSON)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil // an empty body counts as {}, and the command says what is missing
	}
	return exactjson.Decode(data, into)
}

// encode returns a download as it is, and any other result as JSON.
func encode(result any) (download, error) {
	if file, ok := result.(download); ok {
		return file, nil
	}
	content, err := exactjson.Marshal(result)
	if err != nil {
		return download{}, err
	}
	return download{mediaType: "application/json", content: append(content, '\n')}, nil
}

// answer writes a handler's error if there is one, and otherwise its result.
func (a *API) answer(w http.ResponseWriter, c *call, result any, err error) {
	if err != nil {
		wire.ProblemFor(err, a.q.Store.Logger()).Write(w)
		return
	}
	file, err := encode(result)
	if err != nil {
		wire.ProblemFor(err, a.q.Store.Logger()).Write(w)
		return
	}
	if file.filename != "" {
		disposition := mime.FormatMediaType("attachment", map[string]string{"filename": file.filename})
		w.Header().Set("Content-Disposition", disposition)
	}
	w.Header().Set("Content-Type", file.mediaType)
	wire.KeepAnswer(c.ctx, len(file.content))
	w.WriteHeader(c.status)
	_, _ = w.Write(file.content) // if the caller has gone, nobody is left to tell
}
