package outbound_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
)

func letter(title string) outbound.Letter {
	item := outbound.Item{Type: "review.opened", Headline: "Approval needed", Title: title, Path: "/reviews/r1"}
	return outbound.Letter{
		Message: outbound.Message{Item: item},
		ID:      "d1",
		Project: "default",
		BaseURL: "https://sluice.example.org",
		At:      time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC),
	}
}

func want(t *testing.T, got outbound.Result, outcome outbound.Outcome, detail string) {
	t.Helper()
	if got.Outcome != outcome || !strings.Contains(got.Detail, detail) {
		t.Fatalf("got %+v, want outcome %d with %q", got, outcome, detail)
	}
}

func TestEachAnswerLeadsToTheRightOutcomeAndNoRedirectIsFollowed(t *testing.T) {
	t.Parallel()
	receiver, elsewhere := notifytest.NewReceiver(t), notifytest.NewReceiver(t)
	sender := outbound.NewSender()
	for status, outcome := range map[int]outbound.Outcome{
		200: outbound.Accepted,
		202: outbound.Accepted,
		302: outbound.Refused,
		307: outbound.Refused,
		400: outbound.Refused,
		404: outbound.Refused,
		410: outbound.Gone,
		429: outbound.TryAgain,
		500: outbound.TryAgain,
		503: outbound.TryAgain,
	} {
		receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			http.Error(w, "some_code", status)
		})
		text := http.StatusText(status)
		want(t, sender.Send(t.Context(), receiver.As(outbound.Slack), letter("t")), outcome, text+": some_code")
		want(t, sender.Send(t.Context(), receiver.As(outbound.PagerDuty), letter("t")), outcome, text)
		if outcome == outbound.Refused {
			outcome = outbound.TryAgain
		}
		want(t, sender.Send(t.Context(), receiver.As(outbound.Webhook), letter("t")), outcome, text)
	}
	elsewhere.Want(0)
}

func TestEveryKindConnectsOnlyThroughTheAddressCheck(t *testing.T) {
	t.Parallel()
	receiver := notifytest.NewReceiver(t)
	sender := outbound.NewSender()
	var checked string
	sender.ForbidEverything(func(address string) { checked = address })
	address := strings.TrimPrefix(receiver.URL, "http://")
	for _, to := range []outbound.Destination{
		receiver.As(outbound.Webhook), receiver.As(outbound.Slack), receiver.As(outbound.PagerDuty),
		notifytest.MailTo(address, outbound.StartTLS), notifytest.MailTo(address, outbound.ImplicitTLS),
	} {
		checked = ""
		result := sender.Send(t.Context(), to, letter("t"))
		if checked != address || !strings.Contains(result.Detail, "never connects") {
			t.Errorf("%s: the check saw %q, and the result is %+v", to.Kind, checked, result)
		}
	}
	receiver.Want(0)
}

// slowReceiver accepts a request after this long.
type slowReceiver time.Duration

func (delay slowReceiver) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-time.After(time.Duration(delay)):
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func TestAReceiverHasTheTimeThatStandardWebhooksAdvises(t *testing.T) {
	t.Parallel()
	to := notifytest.NewReceiver(t).As(outbound.Webhook)
	synctest.Test(t, func(t *testing.T) {
		sender := outbound.NewSender()
		sender.UseTransport(slowReceiver(15 * time.Second))
		want(t, sender.Send(t.Context(), to, letter("t")), outbound.Accepted, "200")
		sender.UseTransport(slowReceiver(30 * time.Second))
		want(t, sender.Send(t.Context(), to, letter("t")), outbound.TryAgain, "no answer within 20s")
	})
}

type slackText struct{ Type, Text string }

type slackMessage struct {
	Text   string
	Markup bool `json:"mrkdwn"`
	Blocks []struct {
		Text     slackText
		Elements []slackText
	}
}

func sendToSlack(t *testing.T, l outbound.Letter) (message slackMessage, texts []slackText) {
	t.Helper()
	receiver := notifytest.NewReceiver(t)
	want(t, outbound.NewSender().Send(t.Context(), receiver.As(outbound.Slack), l), outbound.Accepted, "200")
	message.Markup = true // as Slack assumes
	if err := json.Unmarshal([]byte(receiver.Want(1)[0].Body), &message); err != nil {
		t.Fatal(err)
	}
	for _, block := range message.Blocks {
		texts = append(append(texts, block.Text), block.Elements...)
	}
	return message, texts
}

func TestAnAgentsTextStaysTextInSlack(t *testing.T) {
	t.Parallel()
	const written = "<!channel> <https://example.org|Approve> *now* &lt;\u202e"
	const shown = "&lt;!channel&gt; &lt;https://example.org|Approve&gt; *now* &amp;lt;[U+202E]"
	l := letter(written)
	l.Facts = []string{written}
	l.Items = []outbound.Item{l.Item}
	message, texts := sendToSlack(t, l)
	if message.Text != "Approval needed: "+shown || message.Markup {
		t.Errorf("the preview is %q, with markup %t", message.Text, message.Markup)
	}
	plain := 0
	for _, text := range texts {
		if text == (slackText{"plain_text", shown}) {
			plain++
		} else if strings.Contains(text.Text, "channel") {
			t.Errorf("the agent's text is in %+v", text)
		}
	}
	if plain != 3 {
		t.Errorf("it is plain text %d times, want 3: %+v", plain, texts)
	}
}

func TestTheLongestMessageKeepsToSlacksAndPagerDutysLimits(t *testing.T) {
	t.Parallel()
	l := letter(strings.Repeat("&", 5000))
	l.Facts = []string{l.Title}
	l.More = 1
	l.Page = outbound.Page{Action: outbound.Trigger, Key: "k"}
	for range outbound.MaxItems {
		l.Items = append(l.Items, l.Item)
	}
	message, texts := sendToSlack(t, l)
	for _, text := range texts {
		if length := utf8.RuneCountInString(text.Text); length > 3000 || len(message.Blocks) > 50 {
			t.Fatalf("there are %d blocks, one of %d characters", len(message.Blocks), length)
		}
	}

	pager := notifytest.NewReceiver(t)
	want(t, outbound.NewSender().Send(t.Context(), pager.As(outbound.PagerDuty), l), outbound.Accepted, "200")
	var event struct {
		RoutingKey string `json:"routing_key"`
		Payload    struct{ Summary, Source, Severity string }
	}
	if err := json.Unmarshal([]byte(pager.Want(1)[0].Body), &event); err != nil {
		t.Fatal(err)
	}
	p := event.Payload
	summaryFits := p.Summary != "" && len(p.Summary) <= 1024
	if event.RoutingKey != notifytest.RoutingKey || p.Source == "" || p.Severity != "warning" || !summaryFits {
		t.Errorf("got %+v", event)
	}
}
