package client_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"github.com/sluice-console/sluice/client"
)

func ExampleClient_Ask() {
	sluice, err := client.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	review, err := sluice.Ask(context.Background(), client.ReviewRequest{
		Key:      "ep4/publish",
		Title:    "Publish episode 4",
		Action:   &client.Action{Name: "episode.publish", Args: map[string]any{"episode": 4}},
		Editable: true,
		Timeout:  client.Duration(2 * time.Hour),
	})
	if err != nil {
		log.Fatal(err)
	}
	if review.Approved() {
		fmt.Printf("publishing %s\n", review.Action.Args) // a person may have changed them
	}
	// Output: publishing {"episode":4}
}

// The second call finds that the key has succeeded, and gets the stored result.
func ExampleClient_Gate() {
	sluice, err := client.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	request := client.ActionRequest{
		Key:    "inv-1042/pay",
		Action: client.Action{Name: "invoice.pay", Args: "inv-1042"},
		Vendor: "bank",
	}
	for range 2 {
		record, err := sluice.Gate(context.Background(), request, func(context.Context) (client.Result, error) {
			fmt.Println("paying")
			return client.Result{Value: "receipt-1"}, nil
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(record.State, string(record.Result))
	}
	// Output:
	// paying
	// succeeded "receipt-1"
	// succeeded "receipt-1"
}

func ExampleClient_FanOut() {
	sluice, err := client.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	var kept atomic.Int64
	draw := func(ctx context.Context, shot int, admission string) error {
		review, err := sluice.Ask(ctx, client.ReviewRequest{
			Key:       fmt.Sprint("ep4/shot/", shot),
			Title:     "Keep this shot?",
			Admission: admission,
		})
		if err != nil {
			return err
		}
		if review.Approved() {
			kept.Add(1)
		}
		return nil
	}
	shots := client.AdmissionRequest{Key: "ep4/previs", Count: 12}
	if err := sluice.FanOut(context.Background(), shots, draw); err != nil {
		log.Fatal(err)
	}
	fmt.Println(kept.Load(), "shots kept")
	// Output: 12 shots kept
}

// Alerts that share a root trace become one incident.
func ExampleClient_SendAlerts() {
	sluice, err := client.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	timeout := client.Alert{
		Name:        "VendorTimeout",
		Severity:    client.SeverityCritical,
		RootTraceID: "ep4",
		StartsAt:    time.Now(),
	}
	fmt.Println(sluice.SendAlerts(context.Background(), timeout))
	fmt.Println(sluice.SendAlerts(context.Background(), timeout.Resolved()))
	// Output:
	// <nil>
	// <nil>
}

func ExampleCode() {
	sluice, err := client.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	for _, title := range []string{"Write to the customer", "Write to everybody"} {
		_, err = sluice.Submit(context.Background(), client.ReviewRequest{Key: "ticket-7/reply", Title: title})
	}
	fmt.Println(client.Code(err))
	// Output: key_reused
}
