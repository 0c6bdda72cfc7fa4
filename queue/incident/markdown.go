package incident

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/sluice-console/sluice/internal/address"
	"github.com/sluice-console/sluice/internal/duration"
)

// MarkdownType is the media type of an export.
const MarkdownType = "text/markdown; charset=utf-8"

// Filename is what to save an export as.
func (s Story) Filename() string {
	return "incident-" + s.OpenedAt.Format(time.DateOnly) + "-" + s.ID + ".md"
}

// Markdown writes the story as the start of a post-mortem. Links lead to the console at publicURL.
func (s Story) Markdown(publicURL string) []byte {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	line("# %s\n", plain(s.Title))
	line("- Severity: %s\n- State: %s\n- Gathered by: %s", s.Severity, s.State, plain(s.Phrase()))
	line("- Opened: %s, for %s", stamp(s.OpenedAt), duration.Rough(s.Lasted(s.At)))
	line("- Assigned to: %s", plain(cmp.Or(s.Assignee, "nobody")))
	line("- Exported: %s, from <%s>", stamp(s.At), address.InProject(publicURL+Path(s.ID), s.Project))

	line("\n## Safe state: %s\n\n%s\n", s.SafeState.State, plain(s.SafeState.Summary))
	for _, reason := range s.SafeState.Reasons {
		line("- %s", plain(reason.Text))
	}

	line("\n## Impact\n")
	line("| Runs | Services | Reviews waiting | Unknown outcomes | Held | Spent |\n|---|---|---|---|---|---|")
	line("| %d | %d | %d | %d | %s | %s |", len(s.Runs), len(s.Services), s.Work.PendingReviews, s.Work.Unknown,
		s.Work.Held.Format(s.Currency), s.Work.Spent.Format(s.Currency))
	if len(s.Roots) > 0 {
		line("\nRoot traces touched: %s", plain(strings.Join(s.Roots, ", ")))
	}

	line("\n## Alerts\n\n| Alert | Service | Severity | Alerts | Firing | Occurrences |\n|---|---|---|---|---|---|")
	for _, k := range s.Kinds {
		line("| %s | %s | %s | %d | %d | %d |", plain(k.Example.Name), plain(k.Example.Service),
			k.Tally.Peak, k.Tally.Alerts, k.Tally.Firing(), k.Tally.Occurrences)
	}
	line("| All | | %s | %d | %d | %d |", s.Tally.Peak, s.Tally.Alerts, s.Tally.Firing(), s.Tally.Occurrences)

	if len(s.Next) > 0 {
		line("\n## Next actions\n")
	}
	for _, next := range s.Next {
		line("- [%s](<%s>)", plain(next.Label), inAngles.Replace(next.URLInProject(publicURL, s.Project)))
	}

	s.writeEpisodes(line)

	line("\n## Timeline\n")
	for n := len(s.Timeline) - 1; n >= 0; n-- {
		line("- %s: %s", stamp(s.Timeline[n].At), plain(s.Timeline[n].Text))
	}
	return []byte(out.String())
}

// URL is the link in full.
func (n NextAction) URL(publicURL string) string {
	if strings.HasPrefix(n.Link, "/") {
		return publicURL + n.Link
	}
	return n.Link
}

// URLInProject is the link in full. If it leads to the console, it names the project.
func (n NextAction) URLInProject(publicURL, project string) string {
	if strings.HasPrefix(n.Link, "/") {
		return address.InProject(publicURL+n.Link, project)
	}
	return n.Link
}

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

var (
	markup   = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#@$]|://|(?i:www)\\.")
	inAngles = strings.NewReplacer("<", "%3C", ">", "%3E", `\`, "%5C")
)

// plain escapes somebody else's text, so that it stays on one line and makes no tag, link, mention or table cell.
// An invisible character is written as its code point.
func plain(text string) string {
	var seen strings.Builder
	for _, char := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsPrint(char) {
			seen.WriteRune(char)
		} else {
			fmt.Fprintf(&seen, "(U+%04X)", char)
		}
	}
	return markup.ReplaceAllStringFunc(seen.String(), func(found string) string {
		last := len(found) - 1
		return found[:last] + `\` + found[last:]
	})
}
