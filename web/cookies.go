package web

import (
	"net/http"
	"net/url"
	"time"
)

const (
	sessionCookie = "sluice_session"
	projectCookie = "sluice_project" // a preference: membership is checked on every request
	flashCookie   = "sluice_flash"
)

// cookieName adds the prefix that stops a sibling subdomain from setting the cookie, where HTTPS allows it.
func (s *Server) cookieName(name string) string {
	if s.isHTTPS() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.Cookie(v.server.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	v.SetCookie(&http.Cookie{
		Name: v.server.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: v.server.isHTTPS(), SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) dropCookie(name string) { v.setCookie(name, "", -time.Second) }

func (v *visit) takeFlash() string {
	flash, _ := url.QueryUnescape(v.cookie(flashCookie))
	if flash == "" || v.isRefresh() {
		return ""
	}
	v.dropCookie(flashCookie)
	return flash
}
