package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/internal/address"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// visit is one request for a page.
type visit struct {
	echo.Context
	server  *Server
	ctx     context.Context
	session account.Session
	actor   policy.Actor
	frame   views.Frame
	status  int
	// formAction names the form in which to show a refusal, if that is not the form that was sent.
	formAction string
	// changes is set while a signed-in member's form is being acted on. See acting.
	changes      *store.Changes
	whyUnchanged string
	used         map[string]bool // the fields that have been read
}

func (s *Server) newVisit(c echo.Context) *visit {
	frame := views.Frame{Now: s.q.Store.Now(), PublicURL: s.q.PublicURL}
	return &visit{
		Context: c, server: s, ctx: c.Request().Context(), frame: frame, status: http.StatusOK, used: map[string]bool{},
	}
}

// param is a path parameter, unescaped.
func (v *visit) param(name string) string {
	if unescaped, err := url.PathUnescape(v.Param(name)); err == nil && v.Request().URL.RawPath != "" {
		return unescaped // Echo matches on the raw path only when that differs from the plain one
	}
	return v.Param(name)
}

// field is a value from the form or the query, without the space around it or a browser's carriage returns.
func (v *visit) field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.FormValue(name), "\r\n", "\n"))
}

// number is a field that the page itself wrote, or 0.
func (v *visit) number(name string) int {
	n, _ := strconv.Atoi(v.field(name))
	return n
}

// amount reads a field of money, which is nil if it was left empty.
func (v *visit) amount(name string) (*money.Amount, error) {
	if v.field(name) == "" {
		return nil, nil
	}
	amount, err := money.Parse(v.field(name))
	if err != nil {
		return nil, problem.Field(name, "%v", err)
	}
	return &amount, nil
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // a valid level
	return compressor
}}

// render builds the whole page before it sends any, so that a failure is never half a page.
func (v *visit) render(page templ.Component) error {
	if v.changes != nil && v.changes.Any() {
		v.accept()
	}
	frame := v.frame
	if frame.Page != "" {
		frame.Page = address.InProject(frame.Page, v.actor.Project)
	}
	var rendered bytes.Buffer
	if err := views.Render(v.ctx, &rendered, frame, page); err != nil {
		return err
	}
	body := rendered.Bytes()
	if v.actor.Project != "" {
		body = nameProject(body, v.actor.Project, v.hasSeveralProjects())
	}
	if !acceptsGzip(v) {
		return v.HTMLBlob(v.status, body)
	}
	compressed, err := compress(body)
	if err != nil {
		return err
	}
	v.Response().Header().Set("Content-Encoding", "gzip")
	return v.HTMLBlob(v.status, compressed)
}

func (v *visit) hasSeveralProjects() bool { return len(v.session.Memberships) > 1 }

func compress(body []byte) ([]byte, error) {
	var compressed bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&compressed)
	if _, err := compressor.Write(body); err != nil {
		return nil, err
	}
	if err := compressor.Close(); err != nil {
		return nil, err
	}
	return compressed.Bytes(), nil
}

func acceptsGzip(c echo.Context) bool {
	c.Response().Header().Set("Vary", "Accept-Encoding")
	return strings.Contains(c.Request().Header.Get("Accept-Encoding"), "gzip")
}

// redirect ends a form, with a message for the next page if there is one.
// That page is in the visit's project, unless path names another.
func (v *visit) redirect(path, flash string) error {
	path = address.InProject(path, v.actor.Project)
	flash = v.truthful(flash)
	if v.mustStay() {
		v.frame.Flash = flash
		return nil // keepingText renders the page
	}
	v.accept()
	if flash != "" {
		flash = fmt.Sprintf("%.250s", flash)
		if v.hasSeveralProjects() {
			flash += projectNote(address.Project(path))
		}
		v.setCookie(flashCookie, url.QueryEscape(flash), time.Minute)
	}
	return v.Redirect(http.StatusSeeOther, path)
}

// back is redirect to the page that the form was on.
func (v *visit) back(flash string) error { return v.redirect(v.frame.Page, flash) }

// localPath keeps an address that came from a request from leading to another site.
func localPath(link string) string {
	_, err := url.ParseRequestURI(link) // refuses control characters, which browsers would drop
	isLocal := strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "//") && !strings.Contains(link, `\`)
	if err != nil || !isLocal {
		return "/"
	}
	return link
}
