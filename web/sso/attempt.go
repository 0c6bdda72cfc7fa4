package sso

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// AttemptLifetime is how long a person has at the provider.
const AttemptLifetime = 15 * time.Minute

// maxNext keeps an attempt inside what browsers store of a cookie.
const maxNext = 2048

// Attempt is one sign-in under way. The browser keeps it, so any replica can finish what another began.
type Attempt struct {
	Next string // the page to open afterwards

	state    string // ties the provider's answer to this browser
	nonce    string // ties the ID token to this attempt
	verifier string // ties the code to this attempt (PKCE)

	// withoutGroups is set once the provider has refused the scope groups. See Provider.Retry.
	withoutGroups bool
}

// withoutGroupsMark ends the encoding of an attempt that does not ask for the scope groups.
const withoutGroupsMark = "~"

// NewAttempt makes the secrets for one sign-in.
func NewAttempt(next string) Attempt {
	if len(next) > maxNext {
		next = "/"
	}
	return Attempt{Next: next, state: rand.Text(), nonce: rand.Text(), verifier: oauth2.GenerateVerifier()}
}

// Encode writes the attempt as a cookie's value.
func (a Attempt) Encode() string {
	next := base64.RawURLEncoding.EncodeToString([]byte(a.Next))
	text := strings.Join([]string{a.state, a.nonce, a.verifier, next}, ".")
	if a.withoutGroups {
		return text + withoutGroupsMark
	}
	return text
}

// DecodeAttempt reads what Encode wrote. Anything else is the zero Attempt, which no answer can finish.
func DecodeAttempt(text string) Attempt {
	text, withoutGroups := strings.CutSuffix(text, withoutGroupsMark)
	parts := strings.Split(text, ".")
	if len(parts) != 4 || parts[0] == "" || parts[1] == "" || parts[2] == "" {
		return Attempt{}
	}
	next, err := base64.RawURLEncoding.DecodeString(parts[3])
	if err != nil {
		return Attempt{}
	}
	return Attempt{
		Next: string(next), state: parts[0], nonce: parts[1], verifier: parts[2], withoutGroups: withoutGroups,
	}
}

// isAnsweredBy reports whether the provider's answer is to this attempt.
func (a Attempt) isAnsweredBy(answer url.Values) bool {
	return a.state != "" && subtle.ConstantTimeCompare([]byte(a.state), []byte(answer.Get("state"))) == 1
}
