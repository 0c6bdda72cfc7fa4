package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/web/webtest"
)

// runWorker is the Go one of the three workers that scenarios_test.go describes.
func runWorker(task string) {
	sluice, err := client.FromEnv()
	var printed string
	if err == nil {
		printed, err = doTask(context.Background(), sluice, task)
	}
	switch {
	case err == nil:
		fmt.Println(printed)
	case errors.Is(err, client.ErrNotApplied):
		fmt.Println("not applied")
	case client.Code(err) != "":
		fmt.Println("refused", client.Code(err))
	default:
		fmt.Fprintln(os.Stderr, err)
		fmt.Println("error")
	}
}

func doTask(ctx context.Context, sluice *client.Client, task string) (string, error) {
	request := client.ActionRequest{
		Key: "pay", Action: client.Action{Name: "invoice.pay", Args: map[string]int{"invoice": 7}}, NoWait: true,
	}
	switch task {
	case "alert":
		return "sent", sluice.SendAlerts(ctx, client.Alert{Name: "VendorSlow"})
	case "fan-out":
		err := sluice.FanOut(ctx, client.AdmissionRequest{Key: "run", Count: 3},
			func(ctx context.Context, index int, admission string) error {
				_, err := sluice.Submit(ctx, client.ReviewRequest{Key: fmt.Sprint(index), Title: "Item", Admission: admission})
				return err
			})
		return "submitted", err
	case "ask-and-pay":
		question := client.ReviewRequest{Key: "pay", Title: "Pay", Action: &request.Action, Editable: true}
		review, err := sluice.Ask(ctx, question)
		if err != nil || !review.Approved() {
			return "not approved", err
		}
		request.ReviewID = review.ID
		request.Action.Args = review.Action.Args
	case "pay-or-look-up":
		request.Recovery = client.RecoverByLookup
		request.Lookup = func(context.Context) (client.Finding, error) {
			status, receipt, err := callVendor(http.MethodGet)
			return client.Finding{Applied: status == http.StatusOK, Value: receipt}, err
		}
	}
	record, err := sluice.Gate(ctx, request, func(context.Context) (client.Result, error) {
		status, receipt, err := callVendor(http.MethodPost)
		if status == http.StatusPaymentRequired {
			err = client.NotApplied(errors.New("declined"))
		}
		return client.Result{Value: receipt}, err
	})
	var receipt string
	_ = json.Unmarshal(record.Result, &receipt) // With no result, the scenario sees an empty receipt.
	return "paid " + receipt, err
}

func callVendor(method string) (status int, receipt string, err error) {
	request, err := http.NewRequest(method, os.Getenv("VENDOR_URL"), nil)
	if err != nil {
		return 0, "", err
	}
	response, err := webtest.Client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}
