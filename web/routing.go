package web

import (
	"cmp"
	"maps"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/internal/problem"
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
	s.echo.POST(path, s.visiting(s.signedIn(s.framed(orShow(keepingText(acting(act), show), show)))))
}

// open serves a page and its form to anyone.
func (s *Server) open(path string, act, show handler) {
	s.echo.GET(path, s.visiting(show))
	s.echo.POST(path, s.visiting(orShow(act, show)))
}

// orShow runs act. If act is refused, it renders the page of show with the refusal in its form.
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
		v.frame.Shows = views.ShowsRefusal
		v.frame.Refusal = &views.Refusal{
			Action:  cmp.Or(v.formAction, v.sentForm()),
			Typed:   v.Request().PostForm,
			Problem: refusal,
			Read:    maps.Clone(v.used),
		}
		if show(v) != nil {
			return err // the refusal is more useful than the failure to show it
		}
		return nil
	}
}

// visiting turns a request into a visit. It parses a form, and refuses one that another site sent.
func (s *Server) visiting(next handler) echo.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	// A proxy may rewrite Host, so the public URL is trusted too. This fails only if there is no public URL.
	_ = origins.AddTrustedOrigin(s.q.PublicURL)
	return func(c echo.Context) error {
		v := s.newVisit(c)
		v.frame.Page = localPath(c.Request().URL.RequestURI())
		if c.Request().Method == http.MethodGet {
			return next(v)
		}
		if origins.Check(c.Request()) != nil {
			return problem.New(problem.Forbidden, "forbidden", "this form was sent from another site, so nothing was done")
		}
		if err := wire.ParseForm(c.Request(), v.personSignedIn); err != nil {
			return err
		}
		v.frame.Page = localPath(v.FormValue("page"))
		v.frame.Shows = views.ShowsAnswer
		return next(v)
	}
}

// personSignedIn names the person whose session the request carries, or returns "".
func (v *visit) personSignedIn() string {
	session, err := v.server.q.Accounts.Session(v.ctx, v.cookie(sessionCookie))
	if err != nil {
		return ""
	}
	return session.Person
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
		if v.Request().Method == http.MethodGet {
			v.ctx = wire.LimitReads(v.Request(), v.actor)
		}
		return next(v)
	}
}
