package outbound

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// slackPace is the gap that Slack asks for between the messages of one webhook.
const slackPace = time.Second

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type object = map[string]any

func (s *Sender) sendSlack(ctx context.Context, to Destination, l Letter) Result {
	result := s.postJSON(ctx, to.URL, object{
		"text":         slackEscapes.Replace(l.summary()),
		"blocks":       slackBlocks(l),
		"mrkdwn":       false,
		"parse":        "none",
		"unfurl_links": false,
		"unfurl_media": false,
	})
	result.Pause = max(result.Pause, slackPace)
	return result
}

// slackBlocks uses markup only for links, which hold nobody's words but Sluice's.
func slackBlocks(l Letter) []object {
	blocks := []object{
		{"type": "header", "text": slackText(oneLine(l.Headline, 150))},
		{"type": "section", "text": slackText(plainTitle(l.Item))},
	}
	if len(l.Facts) > 0 {
		blocks = append(blocks, slackContext(slackText(l.plainFacts())))
	}
	if l.Verbatim != "" {
		blocks = append(blocks, slackPreformatted(l.Verbatim))
	}
	for _, item := range l.Items {
		title := object{"type": "section", "text": slackText(plainTitle(item))}
		blocks = append(blocks, title, slackContext(slackLink(l.Link(item.Path), item.Headline)))
	}
	if l.More > 0 {
		blocks = append(blocks, slackContext(slackText(fmt.Sprintf("And %d more.", l.More))))
	}
	return append(blocks, object{"type": "section", "text": slackLink(l.Link(l.Path), "Open in Sluice ("+l.Project+")")})
}

func slackText(text string) object {
	return object{"type": "plain_text", "text": slackEscapes.Replace(text), "emoji": false}
}

// slackPreformatted is a block that Slack shows as it is, blank lines included.
func slackPreformatted(text string) object {
	preformatted := object{"type": "rich_text_preformatted", "elements": []object{{"type": "text", "text": text}}}
	return object{"type": "rich_text", "elements": []object{preformatted}}
}

func slackLink(address, label string) object {
	return object{"type": "mrkdwn", "text": "<" + slackEscapes.Replace(address+"|"+label) + ">", "verbatim": true}
}

func slackContext(element object) object {
	return object{"type": "context", "elements": []object{element}}
}
