package views

import "net/http"

// TroubleWords gives an error page its title, which says what happened, and a sentence on what to do next.
func TroubleWords(status int) (title, advice string) {
	switch status {
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return "Page not found", "Check the link. The page may be removed, private, or in another project."
	case http.StatusUnauthorized:
		return "You are not signed in", "Sign in, then try again."
	case http.StatusForbidden:
		return "You do not have access", "If you need access, ask an admin."
	case http.StatusTooManyRequests:
		return "Too many requests", "Wait a moment, then try again."
	case http.StatusServiceUnavailable:
		return "Sluice cannot answer now", "Wait a moment, then try again."
	case http.StatusInternalServerError:
		return "Something went wrong", "Try again. If it happens again, tell the person who runs this server."
	default:
		return "That did not work", "Go back and try again."
	}
}
