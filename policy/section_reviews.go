package policy

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
)

// Reviews holds the defaults of the review queue.
type Reviews struct {
	ValidFor   duration.Duration `json:"valid_for" doc:"How long an approval may be used, unless the review says."`
	ClaimFor   duration.Duration `json:"claim_for" doc:"How long an idle claim lasts."`
	DueSoon    duration.Duration `json:"due_soon" doc:"How near a deadline counts as soon."`
	AllowFor   duration.Duration `json:"allow_for" doc:"The longest that an allowance may last. 0 turns allowances off."`
	MediaHosts []string          `json:"media_hosts" doc:"Hosts whose images, audio and video play in place."`
	// KeepContent is nil to keep content for good.
	KeepContent *duration.Duration `json:"keep_content,omitempty" doc:"How long a closed review's content is kept."`
}

func defaultReviews() Reviews {
	return Reviews{
		ValidFor:   duration.Duration(24 * time.Hour),
		ClaimFor:   duration.Duration(10 * time.Minute),
		DueSoon:    duration.Duration(time.Hour),
		AllowFor:   duration.Duration(8 * time.Hour),
		MediaHosts: []string{},
	}
}

// hostAndPort is strict because media hosts are copied into a Content-Security-Policy header.
var hostAndPort = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$`)

func (r Reviews) validate() error {
	for i, host := range r.MediaHosts {
		if !hostAndPort.MatchString(host) {
			field := fmt.Sprintf("reviews.media_hosts[%d]", i)
			return problem.Field(field, "must be a host in lower case, such as cdn.example.org, with no scheme or path")
		}
	}
	if r.KeepContent != nil && *r.KeepContent <= 0 {
		return problem.Field("reviews.keep_content", "must be longer than zero; leave it out to keep content for good")
	}
	return cmp.Or(
		positive("reviews.valid_for", r.ValidFor),
		positive("reviews.claim_for", r.ClaimFor),
		positive("reviews.due_soon", r.DueSoon),
	)
}

// AllowsMedia reports whether a page may load the address without a click.
func (r Reviews) AllowsMedia(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return slices.Contains(r.MediaHosts, strings.ToLower(parsed.Host))
}
