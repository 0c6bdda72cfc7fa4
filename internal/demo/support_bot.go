package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/web/gateway"
)

// The bot asks for two refunds. A rule approves the small one, and the shop loses its answer. The large one waits for
// a person.
var (
	smallRefund = refund{Order: "880", Amount: "8.00"}
	largeRefund = refund{Order: "881", Amount: "24.00"}
)

// supportStory is the one that the tour follows.
var supportStory = story{run: runSupportBot}

// runSupportBot runs the agent that the tour follows. It asks a model about a complaint, and a shop for refunds.
// It uses none of Sluice's clients: only its base URL and its key lead to the gateway.
func runSupportBot(ctx context.Context, env environment) error {
	for _, budget := range []client.BudgetRequest{{Name: "models", Ceiling: "5"}, {Name: "refunds", Ceiling: "200"}} {
		if _, err := env.admin.CreateBudget(ctx, budget); err != nil {
			return err
		}
	}
	key, err := env.q.Accounts.CreateToken(ctx, localActor(), account.NewToken{Name: "support-bot", Role: policy.Agent})
	if err != nil {
		return err
	}
	bot := supportBot{baseURL: env.q.PublicURL + gateway.Prefix, key: key, say: env.narrator("support")}
	// Like many clients, the bot tries once more after an error. Without the gateway, the shop would pay twice.
	if err := bot.refund(ctx, smallRefund); err != nil {
		bot.say("that failed, so I will try again")
		if err := bot.refund(ctx, smallRefund); err != nil {
			bot.say("I leave order %s to a person: %v", smallRefund.Order, err)
		}
	}
	if err := bot.askModel(ctx); err != nil {
		return err
	}
	return bot.refund(ctx, largeRefund)
}

// supportBot is a plain HTTP client.
type supportBot struct {
	baseURL string
	key     string
	say     cli.Say
}

func (b supportBot) askModel(ctx context.Context) error {
	const complaint = "My poster of episode 3 came torn. It was order 881, for 24.00."
	request := map[string]any{"model": "small-model", "messages": []chatMessage{{Role: "user", Content: complaint}}}
	var answer chatAnswer
	if err := b.call(ctx, "model/v1/chat/completions", request, &answer); err != nil {
		return err
	}
	for _, choice := range answer.Choices {
		b.say("the model says: %s", choice.Message.Content)
	}
	return nil
}

func (b supportBot) refund(ctx context.Context, wanted refund) error {
	b.say("asking the shop to refund order %s", wanted.Order)
	var made refund
	err := b.call(ctx, "shop/v1/refunds", wanted, &made)
	if refusal, _ := errors.AsType[apiError](err); refusal.Code == "approval_rejected" {
		b.say("there is no refund: %v", refusal)
		return nil
	}
	if err != nil {
		return err
	}
	b.say("the shop has refunded %s, as %s", made.Amount, made.ID)
	return nil
}

// apiError is the error member of an answer, where vendors put theirs.
type apiError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e apiError) Error() string { return e.Message }

// call sends the same request until somebody has decided on it, however long that takes.
func (b supportBot) call(ctx context.Context, path string, request, answer any) error {
	for attempt := 1; ; attempt++ {
		err := b.post(ctx, path, request, answer)
		if refusal, _ := errors.AsType[apiError](err); refusal.Code != "approval_pending" {
			return err
		}
		if attempt == 1 {
			b.say("nobody has approved the call yet, so I will keep calling")
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b supportBot) post(ctx context.Context, path string, body, answer any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.baseURL+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+b.key)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode == http.StatusOK {
		return json.Unmarshal(content, answer)
	}
	var failure struct {
		Error apiError `json:"error"`
	}
	if json.Unmarshal(content, &failure) != nil || failure.Error.Code == "" {
		return fmt.Errorf("%s answered %s", path, response.Status)
	}
	return failure.Error
}
