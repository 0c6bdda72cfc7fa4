package gateway

import (
	"bytes"
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/web/wire"
)

const formType = "application/x-www-form-urlencoded"

// httpArguments are the arguments of an HTTP call, as rules and people see them. The request that goes to the vendor
// is built from these, so nothing that they leave out can reach it.
type httpArguments struct {
	Path    string            `json:"path"`
	Query   map[string]string `json:"query"`
	Headers map[string]string `json:"headers"`
	// Body is the JSON as it came, or an object of strings for a form. It is null if there is no body.
	Body json.RawMessage `json:"body"`
}

// readArguments reads a request, and returns the media type of its body too. That is empty if there is no body.
func readArguments(r *request) (args httpArguments, mediaType string, err error) {
	args = httpArguments{Path: r.path, Headers: map[string]string{}}
	args.Query, err = parseFields("query", r.URL.RawQuery)
	if err != nil {
		return args, "", err
	}
	for _, name := range r.link.ForwardHeaders {
		value, err := oneHeader(r.Header, name)
		if err != nil {
			return args, "", err
		}
		if value != "" {
			args.Headers[name] = value
		}
	}
	if r.ContentLength == 0 {
		return args, "", nil
	}
	body, err := wire.ReadBody(r.Request, wire.MaxJSON)
	if len(body) == 0 || err != nil {
		return args, "", err
	}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return args, "", ambiguous("a %s has a body, which some servers read and others ignore", r.Method)
	}
	mediaType, err = mediaTypeOf(r.Header)
	if err != nil {
		return args, "", err
	}
	args.Body, err = parseBody(mediaType, body)
	return args, mediaType, err
}

// normalizeArguments puts back the empty fields that a reviewer may leave out, and that readArguments always gives.
func normalizeArguments(args json.RawMessage) (json.RawMessage, error) {
	var given httpArguments
	if err := exactjson.Unmarshal(args, &given); err != nil {
		return nil, err
	}
	if given.Query == nil {
		given.Query = map[string]string{}
	}
	if given.Headers == nil {
		given.Headers = map[string]string{}
	}
	return exactjson.Marshal(given)
}

func mediaTypeOf(header http.Header) (string, error) {
	given, err := oneHeader(header, "Content-Type")
	if err != nil {
		return "", err
	}
	mediaType, parameters, err := mime.ParseMediaType(given)
	isJSON := mediaType == "application/json" ||
		(strings.HasPrefix(mediaType, "application/") && strings.HasSuffix(mediaType, "+json"))
	charset, named := parameters["charset"]
	if err != nil || (!isJSON && mediaType != formType) || (named && !strings.EqualFold(charset, "utf-8")) {
		const detail = "a reviewer must be able to read the body, so its Content-Type must be " +
			"application/json or " + formType + ", in UTF-8"
		return "", wire.NewProblem(http.StatusUnsupportedMediaType, "unsupported_media_type", detail)
	}
	return mediaType, nil
}

func parseBody(mediaType string, body []byte) (json.RawMessage, error) {
	if mediaType != formType {
		return body, exactjson.Check(body)
	}
	fields, err := parseFields("form", string(body))
	if err != nil {
		return nil, err
	}
	return exactjson.Marshal(fields)
}

// parseFields reads a query or a form, in which no name may come twice.
func parseFields(what, text string) (map[string]string, error) {
	values, err := url.ParseQuery(text)
	if err != nil {
		return nil, ambiguous("the %s has a ; or a %% that is not encoded, or too many fields", what)
	}
	fields := make(map[string]string, len(values))
	for name, given := range values {
		if len(given) > 1 {
			return nil, ambiguous("the %s has %.80q twice; for a list, number the names, as in a[0] and a[1]", what, name)
		}
		if !check.Storable(name) || !check.Storable(given[0]) {
			return nil, ambiguous("the %s has text that is not UTF-8, or a NUL character", what)
		}
		fields[name] = given[0]
	}
	return fields, nil
}

// check refuses arguments that a vendor could read otherwise than a rule or a person does, or that cannot be sent.
// It is for the agent's arguments, and for a reviewer's changes to them.
func (a httpArguments) check(forwarded []string, mediaType string) error {
	for name, value := range a.Headers {
		if !slices.Contains(forwarded, name) {
			return problem.Field("headers", "has %.80q, which is not one of the upstream's forward_headers", name)
		}
		if !httpguts.ValidHeaderFieldValue(value) || !check.Storable(value) {
			return problem.Field("headers."+name, "must be one line of UTF-8 text")
		}
	}
	if _, err := a.encodeBody(mediaType); err != nil {
		return err
	}
	if err := checkFields("query", a.Query); err != nil {
		return err
	}
	inBody, err := a.checkBody(mediaType)
	if err != nil {
		return err
	}
	roots := map[string]bool{}
	for name := range inBody {
		roots[rootOf(name)] = true
	}
	// Many servers merge the query with the body, and let a[b] in one replace all of a in the other.
	for _, name := range slices.Sorted(maps.Keys(a.Query)) {
		if roots[rootOf(name)] {
			return ambiguous("%.80q comes twice: in both the query and the body", name)
		}
	}
	for name := range a.Query {
		roots[rootOf(name)] = true
	}
	if roots["_method"] {
		return ambiguous("the field _method makes some servers use another method than the request's")
	}
	return nil
}

// checkBody checks the names in a body that can be encoded, and returns the outermost ones.
func (a httpArguments) checkBody(mediaType string) (nameSet, error) {
	names := nameSet{}
	if err := checkNames(a.Body, names); err != nil {
		return nil, err
	}
	if mediaType != formType {
		return names, nil
	}
	var fields map[string]string
	if err := exactjson.Unmarshal(a.Body, &fields); err != nil {
		return nil, err
	}
	return names, checkFields("form", fields)
}

// nameSet holds the names of one object, without regard to case.
type nameSet map[string]bool

func foldName(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func (s nameSet) add(name string) error {
	folded := foldName(name)
	if s[folded] {
		return ambiguous("%.80q comes twice, in upper and lower case", name)
	}
	s[folded] = true
	return nil
}

// checkNames refuses well-formed JSON in which an object has two names that differ only in case.
// The names of the outermost object are added to outermost.
func checkNames(data []byte, outermost nameSet) error {
	if exactjson.IsAbsent(data) {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	open := map[int]nameSet{1: outermost} // The key is the depth.
	for {
		token, err := decoder.ReadToken()
		depth := decoder.StackDepth()
		if depth == 0 || err != nil {
			return err
		}
		container, tokensRead := decoder.StackIndex(depth)
		if token.Kind() == '{' && depth > 1 {
			open[depth] = nameSet{}
		}
		if isName := container == '{' && tokensRead%2 == 1; isName {
			if err := open[depth].add(token.String()); err != nil {
				return err
			}
		}
	}
}

// encodeBody gives the body in the media type that the agent used.
func (a httpArguments) encodeBody(mediaType string) ([]byte, error) {
	switch {
	case mediaType == "" && exactjson.IsAbsent(a.Body):
		return nil, nil
	case mediaType == "":
		return nil, problem.Field("body", "must be null, since the agent's request had no body")
	case mediaType != formType:
		return a.Body, nil
	}
	var fields map[string]string
	if err := exactjson.Unmarshal(a.Body, &fields); err != nil {
		return nil, problem.Field("body", "is a form, so it must be an object whose values are all in quotes")
	}
	return []byte(encodeFields(fields)), nil
}

func encodeFields(fields map[string]string) string {
	values := make(url.Values, len(fields))
	for name, value := range fields {
		values.Set(name, value)
	}
	return values.Encode()
}
