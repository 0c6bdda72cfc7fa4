package web

import (
	"net/http"
	"net/netip"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/views"
)

// The paths that a link's secret is added to.
const (
	SetUpPath      = "/setup/"
	InvitationPath = "/invitations/"
	SignInLinkPath = "/enter/"
)

func (s *Server) routeSignIn() {
	s.open("/login", s.signIn, s.showSignIn)
	s.open(SetUpPath+":secret", s.setUp, s.showSetUp)
	s.open(InvitationPath+":secret", s.acceptInvitation, s.showInvitation)
	s.echo.GET(SignInLinkPath+":secret", s.visiting(s.signInByLink))
	s.echo.POST("/logout", s.visiting(inAnyProject(s.signedIn(s.signOut))))
}

func (s *Server) showSignIn(v *visit) error {
	needsSetUp, err := s.q.Accounts.NeedsSetUp(v.ctx)
	if err != nil {
		return err
	}
	next := localPath(v.FormValue("next"))
	v.frame.Page = views.Link("/login", "next", next)
	return v.render(views.SignInPage(views.SignIn{
		Next:         next,
		NeedsSetUp:   needsSetUp && s.provider == nil,
		SingleSignOn: s.provider != nil,
	}))
}

func (s *Server) signIn(v *visit) error {
	session, err := s.q.Accounts.SignIn(v.ctx, v.field("username"), v.FormValue("password"), v.network())
	return v.enter(session, err, localPath(v.FormValue("next")))
}

// network is where a password guess comes from. One IPv6 subscriber has a whole /64 to guess from.
func (v *visit) network() string {
	address, err := netip.ParseAddr(v.RealIP())
	if err != nil {
		return v.RealIP()
	}
	address = address.Unmap()
	if address.Is4() {
		return v.RealIP()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}

// enter gives the browser a session that was just started, and sends it on.
func (v *visit) enter(session string, err error, next string) error {
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session, account.SessionLifetime)
	return v.redirect(v.landing(session, next), "")
}

// landing is where a person goes after signing in: the page that they asked for, or else the page of their own work.
// The bare address of the console asks for no page.
func (v *visit) landing(secret, next string) string {
	if next != "/" {
		return next
	}
	session, err := v.server.q.Accounts.Session(v.ctx, secret)
	if err != nil {
		return next // That page reads the session again, and reports the error.
	}
	return views.HomePath(v.usualActor(session))
}

// signInByLink always opens the queue, where the demo's tour starts.
func (s *Server) signInByLink(v *visit) error {
	session, err := s.q.Accounts.SignInByLink(v.ctx, v.param("secret"))
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session, account.SessionLifetime)
	return v.redirect("/", "")
}

// inAnyProject ignores the project that a form names. So a person can sign out from one that they have left.
func inAnyProject(next handler) handler {
	return func(v *visit) error {
		v.Request().Form.Del("project")
		return next(v)
	}
}

func (s *Server) signOut(v *visit) error {
	if err := s.q.Accounts.SignOut(v.ctx, v.actor, v.cookie(sessionCookie)); err != nil {
		return err
	}
	v.dropCookie(sessionCookie)
	return v.Redirect(http.StatusSeeOther, "/login")
}

func (s *Server) showSetUp(v *visit) error {
	if err := s.q.Accounts.CheckSetUpLink(v.ctx, v.param("secret")); err != nil {
		return v.explainDeadLink(err, "start Sluice again: it prints a new one while nobody has an account")
	}
	return v.render(views.SetUpPage(v.Request().URL.EscapedPath()))
}

func (s *Server) setUp(v *visit) error {
	name := account.FoldName(v.field("username"))
	if err := check.Name("username", name); err != nil {
		return err
	}
	session, err := s.q.Accounts.SetUp(v.ctx, v.param("secret"), name, v.FormValue("password"))
	if err != nil {
		return err
	}
	if v.field("token") == "" {
		return v.enter(session, nil, "/")
	}
	v.setCookie(sessionCookie, session, account.SessionLifetime)
	admin := account.Member{Project: account.DefaultProject, Name: name}.Actor()
	token := views.NewToken{NewToken: account.NewToken{Name: "first-agent", Role: policy.Agent}}
	token.Secret, err = s.q.Accounts.CreateToken(v.ctx, admin, token.NewToken)
	if err != nil {
		return v.redirect("/settings/tokens", "You are the admin now. Create your agent’s token here.")
	}
	v.frame.Page = "/"
	return v.render(views.FirstTokenPage(token))
}

func (s *Server) showInvitation(v *visit) error {
	invitee, err := s.q.Accounts.Invitee(v.ctx, v.param("secret"))
	if err != nil {
		return v.explainDeadLink(err, "ask an admin for a new one")
	}
	return v.render(views.InvitationPage(v.Request().URL.EscapedPath(), invitee))
}

func (v *visit) explainDeadLink(err error, otherwise string) error {
	if !problem.Is(err, problem.NotFound) {
		return err
	}
	v.status = http.StatusNotFound
	v.frame.Refusal = nil
	return v.render(views.DeadLinkPage(otherwise))
}

func (s *Server) acceptInvitation(v *visit) error {
	session, err := s.q.Accounts.AcceptInvitation(v.ctx, v.param("secret"), v.FormValue("password"))
	return v.enter(session, err, "/")
}
