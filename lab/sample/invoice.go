package sample

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-console/sluice/client"
)

// Invoices reads suppliers' invoices and pays them. The reader needs more tries at one scan than
// its run may pay for, and the bank's reply to one payment never comes.
type Invoices struct {
	Owner *client.Client // a budget owner, who only creates the budgets
	Agent *client.Client
	Say   func(format string, args ...any)
}

// Run works until its invoices are dealt with, or ctx ends.
func (i Invoices) Run(ctx context.Context) error {
	for _, budget := range []client.BudgetRequest{
		{Name: "payments", Ceiling: "5000", Period: "month"},
		{Name: "scanning", Ceiling: "20", RunCeiling: "1"},
	} {
		if _, err := i.Owner.CreateBudget(ctx, budget); err != nil {
			return err
		}
	}
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error {
		return i.process(ctx, invoice{number: 1041, supplier: "Harbour Sound", total: "380.00", readsNeeded: 1})
	})
	work.Go(func() error {
		return i.process(ctx, invoice{
			number:      1042,
			supplier:    "Northlight Render",
			total:       "1250.00",
			readsNeeded: 1,
			replyIsLost: true,
		})
	})
	work.Go(func() error {
		return i.process(ctx, invoice{number: 1043, supplier: "Tidewater Print", total: "96.40", readsNeeded: 3})
	})
	return work.Wait()
}

type invoice struct {
	number      int
	supplier    string
	total       client.Money
	readsNeeded int
	replyIsLost bool
}

func (v invoice) run() string { return fmt.Sprint("inv-", v.number) }

func (i Invoices) process(ctx context.Context, v invoice) error {
	for try := 1; try <= v.readsNeeded; try++ {
		err := i.read(ctx, v, try)
		choice := client.RefusalOf(err).Choice
		if choice == "cancel" {
			i.Say("the owner has called it off, so invoice %d is not paid", v.number)
			return nil
		}
		if choice != "" {
			i.Say("the owner answered %s, so I ask somebody to type in invoice %d", choice, v.number)
			return i.typeIn(ctx, v)
		}
		if err != nil {
			return err
		}
	}
	return i.pay(ctx, v)
}

// read waits inside Gate while its run is out of budget.
func (i Invoices) read(ctx context.Context, v invoice, try int) error {
	key := fmt.Sprintf("%s/read/%d", v.run(), try)
	_, err := i.Agent.Gate(ctx, client.ActionRequest{
		Key:             key,
		RunID:           v.run(),
		Action:          client.Action{Name: "invoice.read", Args: map[string]any{"invoice": v.number, "dpi": 150 * try}},
		Vendor:          "paperlens",
		Budget:          "scanning",
		Cost:            "0.40",
		Irreversibility: client.Reversible,
		Blocks:          1,
	}, func(context.Context) (client.Result, error) {
		legible := try == v.readsNeeded
		finding := "the lines do not add up"
		if legible {
			finding = "the lines add up"
		}
		i.Say("read invoice %d, try %d: %s", v.number, try, finding)
		return client.Result{Outputs: []client.Output{{
			Label:  fmt.Sprintf("%d dpi", 150*try),
			URL:    "scans/" + key + ".json",
			Checks: map[string]bool{"supplier known": true, "lines add up": legible},
		}}}, nil
	})
	return err
}

func (i Invoices) pay(ctx context.Context, v invoice) error {
	request := client.ActionRequest{
		Key:   v.run() + "/pay",
		RunID: v.run(),
		Action: client.Action{
			Name: "invoice.pay",
			Args: map[string]any{"invoice": v.number, "to": v.supplier, "amount": v.total},
		},
		Vendor:          "bank",
		Budget:          "payments",
		Cost:            v.total,
		Irreversibility: client.Irreversible,
		Blocks:          3,
		Lease:           client.Duration(10 * time.Second),
	}
	transfer := func(context.Context) (client.Result, error) {
		if v.replyIsLost {
			v.replyIsLost = false
			return client.Result{}, errors.New("POST /transfers was sent, and the connection closed before the bank replied")
		}
		return client.Result{RemoteID: fmt.Sprint("tx-", v.number)}, nil
	}
	record, err := i.Agent.Gate(ctx, request, transfer)
	if errors.Is(err, client.ErrUnknown) {
		i.Say("the bank's reply for invoice %d was lost, so I wait for an operator and do not pay again", v.number)
		record, err = i.Agent.Gate(ctx, request, transfer)
	}
	switch {
	case err != nil:
		return err
	case record.Compensate:
		return i.recall(ctx, v, record.ID)
	}
	calls := "one call"
	if record.Attempts > 1 {
		calls = "a second call"
	}
	i.Say("invoice %d is paid, with %s to the bank", v.number, calls)
	return nil
}

func (i Invoices) recall(ctx context.Context, v invoice, payment string) error {
	_, err := i.Agent.Gate(ctx, client.ActionRequest{
		Key:         v.run() + "/recall",
		RunID:       v.run(),
		Action:      client.Action{Name: "payment.recall", Args: map[string]any{"invoice": v.number}},
		Vendor:      "bank",
		Compensates: payment,
	}, func(context.Context) (client.Result, error) {
		i.Say("recalled the payment of invoice %d, as the operator asked", v.number)
		return client.Result{}, nil
	})
	return err
}
