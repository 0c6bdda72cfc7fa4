package web

import (
	"cmp"
	"errors"
	"maps"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/wire"
)

// handler serves a page or a form.
type handler func(v *visit) error

// get serves a page to a signed-in member of the project. It must change nothing.
func (s *Server) get(path string, show handler) {
	s.echo.GET(path, s.visiting(s.signedIn(s.framed(show))))
}

// post serves a signed-in member's form. If act is refused, show renders the page again,
// with the cause and what was typed.
func (s *Server) post(path string, act, show handler) {
	s.echo.POST(path, s.visiting(s.signedIn(s.framed(orShow(act, show)))))
}

// open serves a page and its form to anyone.
func (s *Server) open(path string, act, show handler) {
	s.echo.GET(path, s.visiting(show))
	s.echo.POST(path, s.visiting(orShow(act, show)))
}

func orShow(act, show handler) handler {
	return func(v *visit) error {
		err := act(v)
		refusal, refused := problem.As(err)
		if !refused || v.Response().Committed {
			return err
		}
		p := wire.ProblemFor(err, v.server.q.Store.Logger())
		maps.Copy(v.Response().Header(), p.GetHeaders())
		v.status = p.Status
		v.frame.Refusal = &views.Refusal{Action: cmp.Or(v.formAction, v.Request().URL.EscapedPath()), Typed: v.Request().PostForm, Problem: refusal}
		if show(v) != nil {
			return err // the first fault says more than the second
		}
		return nil
	}
}

func (s *Server) visiting(next handler) echo.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	_ = origins.AddTrustedOrigin(s.q.PublicURL) // for proxies that rewrite Host; with no public URL there is none to trust
	return func(c echo.Context) error {
		v := s.newVisit(c)
		if v.frame.Page = localPath(c.Request().URL.RequestURI()); c.Request().Method == http.MethodGet {
			return next(v)
		}
		if origins.Check(c.Request()) != nil {
			return problem.New(problem.Forbidden, "forbidden", "this form was sent from another site, so nothing was done")
		}
		if err := v.parseForm(); err != nil {
			return err
		}
		v.frame.Page = localPath(v.FormValue("page"))
		return next(v)
	}
}

// parseForm allows a large body only from somebody who is signed in: a file, or 1 MiB of JSON after form encoding.
func (v *visit) parseForm() error {
	r, limit := v.Request(), int64(wire.MaxJSON)
	if r.ContentLength > limit || r.ContentLength < 0 {
		if _, err := v.server.q.Accounts.Session(v.ctx, v.cookie(sessionCookie)); err == nil {
			limit = wire.MaxFile
		}
	}
	r.Body = http.MaxBytesReader(v.Response(), r.Body, limit)
	if err := cmp.Or(r.ParseForm(), r.ParseMultipartForm(limit)); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return wire.Unreadable(err)
	}
	return nil
}

func (s *Server) signedIn(next handler) handler {
	return func(v *visit) (err error) {
		v.session, err = s.q.Accounts.Session(v.ctx, v.cookie(sessionCookie))
		if problem.Is(err, problem.Unauthenticated) {
			return v.redirect(views.Link("/login", "next", v.frame.Page), "")
		}
		if err != nil {
			return err
		}
		if err := v.chooseProject(); err != nil {
			return err
		}
		return next(v)
	}
}

// chooseProject takes the project that the request names, or else the one last used.
func (v *visit) chooseProject() error {
	named := v.FormValue("project")
	var member bool
	switch v.actor, member = v.session.In(cmp.Or(named, v.cookie(projectCookie))); {
	case !member && named != "":
		return problem.New(problem.NotFound, "not_found", "you are in no project named %.60q", named)
	case !member:
		v.actor = v.session.Memberships[0].Actor()
	}
	return nil
}

func (s *Server) framed(next handler) handler {
	return func(v *visit) error {
		v.frame.Flash = v.takeFlash()
		if err := v.loadFrame(); err != nil {
			return err
		}
		return next(v)
	}
}

// loadFrame reads the log's position before anything else, so the live socket can repeat an event but never miss one.
func (v *visit) loadFrame() (err error) {
	project := v.actor.Project
	if v.frame.Seq, err = store.LastSeq(v.read(), project); err != nil {
		return err
	}
	if v.frame.Counts, err = queue.ReadCounts(v.read(), project); err != nil {
		return err
	}
	rules, err := v.server.q.Policies.Current(v.read(), project)
	if err != nil {
		return err
	}
	v.frame.Actor, v.frame.Policy, v.frame.Projects = v.actor, rules.Document, nil
	for _, member := range v.session.Memberships {
		v.frame.Projects = append(v.frame.Projects, member.Project)
	}
	if v.cookie(projectCookie) != project && !v.isRefresh() {
		v.setCookie(projectCookie, project, account.SessionLifetime)
	}
	v.Response().Header().Set("Content-Security-Policy", contentPolicy(rules.Reviews.MediaHosts))
	return nil
}

// inAnyProject moves the visit to whichever of the person's projects has what exists looks for,
// so that a link works whichever project they were last in.
func (v *visit) inAnyProject(exists func(project string) error) error {
	err := exists(v.actor.Project)
	if !problem.Is(err, problem.NotFound) {
		return err
	}
	for _, member := range v.session.Memberships {
		if exists(member.Project) == nil {
			v.actor = member.Actor()
			return v.loadFrame()
		}
	}
	return err
}
