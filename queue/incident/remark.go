package incident

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/sluice-console/sluice/internal/words"
)

// remarkStart parts a sender's summary from what Sluice has to say about the alert.
const remarkStart = "\n\nNote from Sluice: "

// WithRemark ends the summary with a short remark of Sluice's own, such as how the alert had to be trimmed.
// The remark is shown wherever the summary is, but is no part of the alert's identity or of an incident's title.
func (a About) WithRemark(remark string) About {
	remark = remarkStart + words.Clip(remark, MaxSummary/2)
	a.Summary = words.Clip(cmp.Or(a.Summary, a.Name), MaxSummary-utf8.RuneCountInString(remark)) + remark
	return a
}

func (a About) summaryWithoutRemark() string {
	summary, _, _ := strings.Cut(a.Summary, remarkStart)
	return summary
}
