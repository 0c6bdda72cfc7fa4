package upstream

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A secret is hidden wherever it appears in an answer, so hiding a short text would spoil ordinary words and numbers.
const (
	shortestCredential = 4 // for a value whose name says that it is a credential
	shortestSecret     = 8 // for any other value from the environment, and for a part of a value
	longestWord        = 19
)

var (
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|signature|credential`)
	commonScheme   = regexp.MustCompile(`(?i)^(bearer|basic|token)$`)

	alphanumerics = regexp.MustCompile(`[A-Za-z0-9]+`)
	// wordOrNumber matches the likes of accounts, JSONService, v1alpha1, northeast1 and 20240101.
	wordOrNumber = regexp.MustCompile(`^((v\d+)?[A-Z]{0,5}[a-z]{2,}([A-Z][a-z]{2,})*\d{0,2}|\d+)$`)
)

// looksLikeKey reports whether a text has a long run of letters and digits that is neither a word nor a number.
// It decides for the parts of a value that have no name to go by, such as the segments of a path.
func looksLikeKey(text string) bool {
	return slices.ContainsFunc(alphanumerics.FindAllString(text, -1), func(run string) bool {
		return len(run) > longestWord || (len(run) >= shortestSecret && !wordOrNumber.MatchString(run))
	})
}

// noteValue notes the secrets in a header, an argument or a program's variable, given what the environment put in it.
func (u *Upstream) noteValue(value string, variables []string) {
	for _, given := range variables {
		u.noteVariable(given)
	}
	u.noteKeysInURL(value, variables)
	u.noteSettings(value)
	u.notePasswordsInURLs(value)
}

// noteVariable takes a value from the environment for a secret, unless it is the path of a file, which tools must name.
func (u *Upstream) noteVariable(value string) {
	if !strings.HasPrefix(value, "/") {
		u.noteSecret(value, shortestSecret)
	}
}

// noteOwnURL notes the secrets in the upstream's URL, given what the environment put in it.
func (u *Upstream) noteOwnURL(variables []string) {
	u.noteKeysInURL(u.URL, variables)
	address, err := url.Parse(u.URL)
	if err != nil {
		return // The check of the URL refuses it.
	}
	for name, values := range address.Query() {
		if credentialName.MatchString(name) {
			u.noteSecret(values[0], shortestCredential)
		}
	}
}

// noteKeysInURL notes what the environment put after the host of a text that may be a URL.
func (u *Upstream) noteKeysInURL(text string, variables []string) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return
	}
	pastHost := address.RequestURI()
	parts := splitAtAny(pastHost, "/?&=")
	for _, given := range variables {
		if strings.Contains(pastHost, given) {
			u.noteVariable(given)
		}
		// A variable may hold the whole URL, of which a vendor echoes only the path.
		for _, part := range parts {
			if strings.Contains(given, part) && looksLikeKey(part) {
				u.noteEscaped(part)
			}
		}
	}
}

// noteCredential notes a value whose name says that it is a credential, and each part that a vendor may echo alone.
func (u *Upstream) noteCredential(name, value string) {
	first, rest, _ := strings.Cut(value, " ")
	rest = strings.TrimSpace(rest)
	switch {
	case rest != "" && commonScheme.MatchString(first):
		u.noteSecret(rest, shortestCredential)
	case strings.HasSuffix(strings.ToLower(name), "authorization"):
		u.noteSecret(value, shortestCredential)
		u.noteSecret(rest, shortestCredential)
	default:
		// The first word may be a vendor's own scheme, or the start of a password.
		u.noteSecret(value, shortestCredential)
		u.noteSecret(rest, shortestSecret)
	}
	if strings.EqualFold(first, "Basic") {
		u.noteBasic(rest)
	}
	for _, part := range splitAtAny(value, " ;,") {
		u.notePart(part)
	}
}

// notePart notes one word of a credential, or the value of one name=value in it, if that looks like a key.
func (u *Upstream) notePart(part string) {
	_, value, _ := strings.Cut(part, "=")
	if strings.Trim(value, "=") == "" { // It is no pair, though it may end in the padding of base64.
		value = part
	}
	value = strings.Trim(value, `"`)
	if looksLikeKey(value) {
		u.noteEscaped(value)
	}
}

// noteBasic notes what a basic credential encodes. Some vendors take their key as the user's name, with no password
// or a fixed one. Beside a real password, the name is an account's, which answers and paths need.
func (u *Upstream) noteBasic(encoded string) {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return
	}
	user, password, _ := strings.Cut(string(decoded), ":")
	u.noteSecret(password, shortestCredential)
	switch {
	case password == "":
		u.noteSecret(user, shortestCredential)
	case len(password) < shortestCredential, looksLikeKey(user) && !looksLikeKey(password):
		u.noteSecret(user, shortestSecret)
	}
}

// noteEscaped notes a part of a URL or of a cookie, both as it is sent and as the vendor decodes it.
func (u *Upstream) noteEscaped(part string) {
	u.noteSecret(part, shortestSecret)
	if decoded, err := url.PathUnescape(part); err == nil {
		u.noteSecret(decoded, shortestSecret)
	}
}

func (u *Upstream) noteSecret(value string, shortest int) {
	if len(value) >= shortest {
		u.secrets = append(u.secrets, value)
	}
}

func splitAtAny(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}
