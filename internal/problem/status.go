package problem

import "net/http"

var statuses = map[Kind]int{
	Malformed:       http.StatusBadRequest,
	Invalid:         http.StatusUnprocessableEntity,
	TooLarge:        http.StatusRequestEntityTooLarge,
	Unauthenticated: http.StatusUnauthorized,
	Forbidden:       http.StatusForbidden,
	NotFound:        http.StatusNotFound,
	Conflict:        http.StatusConflict,
	Throttled:       http.StatusTooManyRequests,
	Unavailable:     http.StatusServiceUnavailable,
}

// Status is the HTTP status for this error, on a page and in the API alike.
func (e *Error) Status() int { return statuses[e.Kind] }
