package trace

import "strings"

// WithoutPlaceholders leaves out the IDs that only say that there is none. Such an ID is shared by unrelated work,
// so nothing may be gathered or linked by it.
func (o Origin) WithoutPlaceholders() Origin {
	if meansNothing(o.RunID) {
		o.RunID = ""
	}
	if IsPlaceholder(o.TraceID) {
		o.TraceID = ""
	}
	if IsPlaceholder(o.RootTraceID) {
		o.RootTraceID = ""
	}
	return o
}

// IsPlaceholder reports whether a trace ID is what a program, a template or a tracing library writes when it has none.
func IsPlaceholder(id string) bool {
	const shortestID = 16 // in hex digits; a program that counts its traces may well call one 0
	onlyZeros := strings.Trim(strings.TrimPrefix(id, "0x"), "0-") == ""
	return (onlyZeros && len(id) >= shortestID) || meansNothing(id)
}

func meansNothing(id string) bool {
	id = strings.TrimSpace(id)
	if strings.HasPrefix(id, "{{") || strings.HasPrefix(id, "${") { // a template that was not filled in
		return true
	}
	switch strings.ToLower(strings.Trim(id, `<>[]()"'`)) {
	case "", "-", "none", "null", "nil", "undefined", "nan", "n/a", "unknown", "unset", "no value", "object object":
		return true
	default:
		return false
	}
}
