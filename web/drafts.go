package web

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/views"
)

// Nothing typed is lost. The browser keeps a draft of every edited field (static/js/drafts.js), and forgets it only
// when a receipt says that a command has used it. A field counts as used if the handler read it through the visit.
// A form counts as accepted if its handler redirects, or renders a page after a command has changed something.
//
// A browser with no scripts keeps no drafts, so it gets its text back in the page: see showAgain.

const (
	receiptCookie   = "sluice_receipt_"
	receiptLifetime = time.Hour
)

var receiptID = regexp.MustCompile(`^[0-9a-z]{1,16}$`)

// FormValue is a field as it was sent. It notes that the field has been used.
func (v *visit) FormValue(name string) string {
	v.used[name] = true
	return v.Context.FormValue(name)
}

// fields is every value that a form sent under one name, as its tick boxes do.
func (v *visit) fields(name string) []string {
	v.used[name] = true
	return v.Request().PostForm[name]
}

// accept tells the browser that the form's command is done, and which of its drafts the command did not use.
// The receipt is a cookie, so it arrives even if the next page does not. Its name is known only to the tab that asked.
func (v *visit) accept() {
	id, names, _ := strings.Cut(v.Request().PostForm.Get("drafts"), " ")
	if v.changes == nil || !receiptID.MatchString(id) {
		return
	}
	unused := slices.DeleteFunc(strings.Fields(names), func(name string) bool { return v.used[name] })
	v.SetCookie(&http.Cookie{ //nolint:gosec // The page's script must read it, and it holds only the names of fields.
		Name:     receiptCookie + id,
		Value:    url.QueryEscape(strings.Join(unused, " ")),
		Path:     "/",
		MaxAge:   int(receiptLifetime.Seconds()),
		Secure:   v.server.isHTTPS(),
		SameSite: http.SameSiteLaxMode,
	})
}

// sentForm is the action of the form that was sent. One of its buttons may have sent it to another address.
func (v *visit) sentForm() string {
	return cmp.Or(v.FormValue("sent_form"), v.Request().URL.EscapedPath())
}

// mustStay reports whether a redirect could lose text: a side button, such as Claim, has sent the form from a browser
// that keeps no drafts, and has left some of its fields unused.
func (v *visit) mustStay() bool {
	form := v.Request().PostForm
	bySideButton := v.sentForm() != v.Request().URL.EscapedPath()
	if v.changes == nil || !bySideButton || form.Has("drafts") {
		return false
	}
	for name := range form {
		if !v.used[name] && form.Get(name) != "" {
			return true
		}
	}
	return false
}

// keepingText runs a form's handler so that what it does not use is not lost.
func keepingText(act, show handler) handler {
	return func(v *visit) error {
		if v.Request().PostForm.Has(views.GoBackField) {
			return v.showAgain(show)
		}
		err := act(v)
		if err != nil || v.Response().Committed {
			return err
		}
		if err := v.loadFrame(); err != nil {
			return err
		}
		return v.showAgain(show)
	}
}

// showAgain renders the form's page, with the fields that no command has used as they were sent.
func (v *visit) showAgain(show handler) error {
	unused := v.Request().PostForm // As with a refusal, show may take more out of it.
	maps.DeleteFunc(unused, func(name string, _ []string) bool { return v.used[name] })
	v.frame.Shows = views.ShowsRefusal
	v.frame.Unsent = &views.Unsent{Action: v.sentForm(), Typed: unused}
	return show(v)
}
