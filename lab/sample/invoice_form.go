package sample

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/sluice-console/sluice/client"
)

// typeIn asks a person for what the reader could not make out, and pays by their answer.
func (i Invoices) typeIn(ctx context.Context, v invoice) error {
	asked, err := i.Agent.Ask(ctx, client.ReviewRequest{
		Key:     v.run() + "/type-in",
		RunID:   v.run(),
		Title:   fmt.Sprintf("Type in invoice %d from %s", v.number, v.supplier),
		Summary: fmt.Sprintf("The scan is too poor to read. The order was for %s.", v.total),
		Question: &client.Question{Fields: []client.Field{
			{Name: "total", Label: "Total on the paper invoice", Type: client.NumberField, Required: true},
			{Name: "delivered", Label: "Have the goods arrived?", Type: client.BooleanField, Required: true},
			{Name: "due", Label: "Due date", Type: client.DateField},
		}},
		Category: "invoices",
		Blocks:   1,
	})
	if err != nil {
		return err
	}
	if !asked.HasAnswer() {
		i.Say("nobody typed in invoice %d, so it is not paid", v.number)
		return nil
	}
	var answer struct {
		Total     json.Number
		Delivered bool
	}
	if err := asked.ReadAnswer(&answer); err != nil {
		return err
	}
	if !answer.Delivered {
		i.Say("invoice %d, for %s, waits until its goods arrive", v.number, answer.Total)
		return nil
	}
	v.total = client.Money(answer.Total)
	return i.pay(ctx, v)
}
