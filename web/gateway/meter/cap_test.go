package meter_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/web/gateway/meter"
)

func TestACapOfZeroIsACapOnlyForAnthropic(t *testing.T) {
	const body = `{"model":"m","max_tokens":0}`
	for _, maxOutput := range []int64{0, 1000} {
		listed := price
		listed.MaxOutput = maxOutput
		q := mustQuote(t, meter.Messages, body, listed)
		equal(t, "the body", string(q.Body), body)
		equal(t, "the hold", q.Hold, money.Amount((len(body)+64)*20))
		equal(t, "the estimate", q.Tally().Charge(time.Hour).Cost, 10*10)
	}
	for api, members := range map[meter.API]string{
		meter.Chat:      `"max_completion_tokens":0`,
		meter.Responses: `"max_output_tokens":0`,
		meter.Messages:  `"max_tokens":-1`,
	} {
		_, err := quote(api, `{"model":"m",`+members+`}`, price)
		equal(t, "the refusal of "+members, problem.Code(err), "invalid")
	}
}
