package outbound

import (
	"context"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice-console/sluice/internal/exactjson"
)

// envelope is the body of every webhook.
type envelope struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Project   string    `json:"project"`
	Text      string    `json:"text"`
	URL       string    `json:"url"`
	Event
}

func (s *Sender) sendWebhook(ctx context.Context, to Destination, l Letter) Result {
	body, err := exactjson.Marshal(envelope{
		Type:      l.Type,
		Timestamp: l.At,
		Project:   l.Project,
		Text:      l.summary(),
		URL:       l.Link(l.Path),
		Event:     l.Event,
	})
	if err != nil {
		return Result{Outcome: Refused, Detail: err.Error()}
	}
	header, err := sign(to.Secret, "msg_"+l.ID, body)
	if err != nil {
		return Result{Outcome: Refused, Detail: err.Error()}
	}
	result := s.post(ctx, to.URL, header, body)
	if result.Outcome == Refused {
		result.Outcome = TryAgain // a receiver that is being deployed may answer anything
	}
	return result
}

func sign(secret, id string, body []byte) (http.Header, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	now := time.Now() // the receiver compares it with a real clock
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return header, nil
}
