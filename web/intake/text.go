package intake

import (
	"strings"
	"unicode"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/words"
)

// Another system cannot mend what it sends, so its text is made to fit instead of being refused.

// fit makes text storable within a limit. Text that had to change ends in a piece of the
// original's digest, so that two different values stay different.
func fit(text string, limit int) string {
	clean := strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\ufffd"), "\ufffd")
	if words.Clip(clean, limit) == text {
		return text
	}
	digest := ids.Digest([]byte(text))
	mark := " #" + digest[len(digest)-8:]
	return words.Clip(clean, limit-len(mark)) + mark
}

// fitLine is fit for a name or an ID, which must be one short line.
func fitLine(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fit(text, check.MaxKey)))
}

// fitProse is for text that identifies nothing.
func fitProse(text string, limit int) string {
	return words.Clip(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\ufffd"), limit)
}

var separators = strings.NewReplacer("_", "", "-", "", ".", "")

// foldKey gives trace_id, traceID, trace.id and trace-id one spelling.
func foldKey(key string) string { return separators.Replace(strings.ToLower(key)) }
