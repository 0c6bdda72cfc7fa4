package web

import (
	"net/http"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/web/sso"
)

const (
	// CallbackPath is where the identity provider sends people back to.
	CallbackPath  = "/login/oidc/callback"
	attemptCookie = "sluice_sign_in"
)

var errNoProvider = problem.New(problem.NotFound, "not_found", "single sign-on is not set up on this server")

func (s *Server) routeProvider() {
	s.echo.GET("/login/oidc", s.visiting(s.leaveForProvider))
	s.echo.GET(CallbackPath, s.visiting(s.returnFromProvider))
}

func (s *Server) leaveForProvider(v *visit) error {
	if s.provider == nil {
		return errNoProvider
	}
	return s.beginAttempt(v, sso.NewAttempt(localPath(v.FormValue("next"))))
}

func (s *Server) beginAttempt(v *visit, attempt sso.Attempt) error {
	address, err := s.provider.Begin(v.ctx, attempt)
	if err != nil {
		return err
	}
	v.setCookie(attemptCookie, attempt.Encode(), sso.AttemptLifetime)
	return v.Redirect(http.StatusSeeOther, address)
}

func (s *Server) returnFromProvider(v *visit) error {
	if s.provider == nil {
		return errNoProvider
	}
	attempt := sso.DecodeAttempt(v.cookie(attemptCookie))
	if again, retry := s.provider.Retry(attempt, v.QueryParams()); retry {
		return s.beginAttempt(v, again)
	}
	identity, err := s.provider.Finish(v.ctx, attempt, v.QueryParams())
	if err != nil {
		return err
	}
	v.dropCookie(attemptCookie)
	session, err := s.q.Accounts.SignInByProvider(v.ctx, identity)
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session, account.ProviderSessionLifetime)
	return v.redirect(v.landing(session, localPath(attempt.Next)), "")
}
