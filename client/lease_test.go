package client_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

// slowNetwork brings the first grant after its lease has ended. Instead of waiting, it shrinks the lease in the reply.
type slowNetwork struct {
	site *webtest.Site
	once sync.Once
}

func (n *slowNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := webtest.Transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	n.once.Do(func() {
		body, err := io.ReadAll(response.Body)
		n.site.OK(err)
		n.site.OK(response.Body.Close())
		body = bytes.Replace(body, []byte(`"lease_seconds":60`), []byte(`"lease_seconds":1e-9`), 1)
		response.Body = io.NopCloser(bytes.NewReader(body))
		n.site.Advance(time.Minute)
	})
	return response, nil
}

func TestNoCallStartsUnderAGrantThatCameTooLate(t *testing.T) {
	f := newFixture(t)
	unlucky := client.New(f.URL, f.MachineToken("unlucky", policy.Agent), over(&slowNetwork{site: f.Site}))
	var grantsAtEachCall []int
	_, err := unlucky.Gate(t.Context(), payment("a"), func(context.Context) (client.Result, error) {
		grantsAtEachCall = append(grantsAtEachCall, len(f.Events("action.granted")))
		return client.Result{}, nil
	})
	f.OK(err)
	if !slices.Equal(grantsAtEachCall, []int{2}) {
		t.Errorf("want one call, under the second grant; got calls under %v", grantsAtEachCall)
	}
}
