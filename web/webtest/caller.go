package webtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
)

// Transport is for any request of a test. It is not http.DefaultTransport, whose idle connections every
// httptest.Server closes as it stops. That can break a parallel test's request, if its answer has no body.
var Transport = http.DefaultTransport.(*http.Transport).Clone()

// Client stands in for http.DefaultClient, with Transport.
var Client = &http.Client{Transport: Transport}

// Caller makes plain HTTP requests, as a program or as a browser with scripts off. It follows no redirect.
type Caller struct {
	Header http.Header // sent with every request
	Jar    http.CookieJar

	t   testing.TB
	url string
}

// NewCaller calls the server at url, with a token if there is one.
func NewCaller(t testing.TB, url, token string) *Caller {
	jar, _ := cookiejar.New(nil) // fails only on bad options
	c := &Caller{Header: http.Header{}, Jar: jar, t: t, url: url}
	if token != "" {
		c.Header.Set("Authorization", "Bearer "+token)
	}
	return c
}

// WithToken calls the site with a token, or with "" as a stranger.
func (s *Site) WithToken(token string) *Caller { return NewCaller(s.T, s.URL, token) }

// SignedIn calls the site with a member's session.
func (s *Site) SignedIn(person policy.Actor) *Caller {
	s.T.Helper()
	c := s.WithToken("")
	c.Get(strings.TrimPrefix(s.SignInLink(person), s.URL)).Want(http.StatusSeeOther)
	return c
}

// Get fetches a path.
func (c *Caller) Get(path string) Response {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post is Do with POST.
func (c *Caller) Post(path string, body any) Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Do sends a string or bytes as they are, url.Values as a form, and anything else as JSON.
func (c *Caller) Do(method, path string, body any) Response {
	c.t.Helper()
	content, contentType := encode(body)
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, bytes.NewReader(content))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header.Set("Content-Type", contentType)
	maps.Copy(request.Header, c.Header)
	client := http.Client{
		Transport:     Transport,
		Jar:           c.Jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return Response{
		Status:  response.StatusCode,
		Header:  response.Header,
		Body:    string(answer),
		t:       c.t,
		request: method + " " + path,
	}
}

func encode(body any) (content []byte, contentType string) {
	switch body := body.(type) {
	case nil:
	case string:
		content = []byte(body)
	case []byte:
		content = body
	case url.Values:
		return []byte(body.Encode()), "application/x-www-form-urlencoded"
	default:
		content, _ = json.Marshal(body) // tests pass plain data
	}
	return content, "application/json"
}

// Response is an answer, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// Want fails the test unless the response has the status and holds each of the texts.
func (r Response) Want(status int, texts ...string) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: status %d, want %d: %.2000s", r.request, r.Status, status, r.main())
	}
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			r.t.Fatalf("%s: no %q in: %.6000s", r.request, text, r.main())
		}
	}
	return r
}

func (r Response) main() string { return r.Body[max(0, strings.Index(r.Body, "<main")):] }

// Field reads a value out of a JSON body as text, by a path such as "items.0.id". It is "" if absent.
func (r Response) Field(path string) string {
	decoder := json.NewDecoder(strings.NewReader(r.Body))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // what is not JSON has no fields
	for step := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = object[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// At is the same caller, with the same cookies, at another server on this host.
func (c Caller) At(url string) *Caller {
	c.url = url
	return &c
}
