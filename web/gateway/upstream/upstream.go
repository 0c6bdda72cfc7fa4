// Package upstream reads the upstreams file, which says what the gateway may call and with which credentials.
// No error from this package holds a value of the file or of the environment, since any of them may be a secret.
package upstream

import (
	"net/url"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
)

// Kind is the protocol that an upstream speaks.
type Kind string

// The kinds of upstream.
const (
	HTTP      Kind = "http"
	MCP       Kind = "mcp"
	OpenAI    Kind = "openai"
	Anthropic Kind = "anthropic"
)

const (
	defaultProject = "default"
	defaultWait    = 50 * time.Second
	defaultTimeout = time.Minute
	mostWait       = 5 * time.Minute
	mostTimeout    = time.Hour
)

// Upstream is one vendor behind the gateway. In one that Parse returns, every ${NAME} has been replaced and every
// default filled in. It holds credentials, so it must never be logged, stored or shown whole.
type Upstream struct {
	// Name is its key in the file. The gate knows the vendor by this name.
	Name    string            `json:"-"`
	Kind    Kind              `json:"kind"`
	Project string            `json:"project"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// ForwardHeaders are the caller's headers that go on to the vendor, in their canonical spelling.
	ForwardHeaders []string `json:"forward_headers"`
	// Listen is an address at which this upstream alone is served, with no prefix in the path.
	Listen string `json:"listen"`
	// Wait is how long a call is held for a person, and Timeout is how long the vendor may take.
	Wait    *duration.Duration `json:"wait"`
	Timeout *duration.Duration `json:"timeout"`

	// These are for the kind http.
	IdempotencyHeader string  `json:"idempotency_header"`
	Routes            []Route `json:"routes"`

	// These are for the kind mcp. The three lists name tools.
	Command           []string          `json:"command"`
	Env               map[string]string `json:"env"`
	ReadOnly          []string          `json:"read_only"`
	Repeatable        []string          `json:"repeatable"`
	ErrorsAreFailures []string          `json:"errors_are_failures"`

	// These are for the kinds openai and anthropic. In a key of Prices, * stands for any text.
	Budget string           `json:"budget"`
	Prices map[string]Price `json:"prices"`

	secrets []string
}

// Price is what a model costs for a million tokens. A price that the file leaves out is nil,
// except that an upstream of kind anthropic always has both prices for writing to the cache.
type Price struct {
	Input       *money.Amount `json:"input"`
	CachedInput *money.Amount `json:"cached_input"`
	CacheWrite  *money.Amount `json:"cache_write"`
	Output      *money.Amount `json:"output"`
	// CacheWriteLong is for what is cached for longer than the vendor's default.
	CacheWriteLong *money.Amount `json:"cache_write_long"`
	// MaxOutput is the most tokens that the model writes for a request that sets no cap.
	MaxOutput int64 `json:"max_output"`
	// MaxCall is the amount to hold for a call whose size does not bound its cost.
	MaxCall *money.Amount `json:"max_call"`
}

// Secrets lists the texts that an agent must never see.
func (u *Upstream) Secrets() []string { return u.secrets }

// Host is the part of the URL that is safe to show. It is empty for an upstream that is a command.
func (u *Upstream) Host() string {
	address, err := url.Parse(u.URL)
	if err != nil {
		return ""
	}
	return address.Host
}

// String keeps the credentials out of anything that prints an upstream by mistake.
func (u *Upstream) String() string { return u.Name }

func (u *Upstream) fillDefaults() {
	if u.Project == "" {
		u.Project = defaultProject
	}
	if u.Wait == nil {
		u.Wait = new(duration.Duration(defaultWait))
	}
	if u.Timeout == nil {
		u.Timeout = new(duration.Duration(defaultTimeout))
	}
}
