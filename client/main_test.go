package client_test

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web"
)

// TestMain points SLUICE_URL at a real server for the examples. A rule stands in for the person who approves.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "worker" {
		runWorker(os.Args[2])
		return
	}
	if err := withExampleServer(func() { m.Run() }); err != nil {
		log.Fatal(err)
	}
}

func withExampleServer(run func()) error {
	ctx := context.Background()
	admin := policy.LocalActor(account.DefaultProject)
	dir, err := os.MkdirTemp("", "sluice-examples-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	st, err := store.Open(ctx, store.Options{Dir: dir, Logger: slog.Default()})
	if err != nil {
		return err
	}
	defer st.Close()
	q := queue.New(st, "")
	handler := web.New(q)
	defer handler.Close()
	server := httptest.NewServer(handler)
	defer server.Close()

	token, err := q.Accounts.CreateToken(ctx, admin, account.NewToken{Name: "example", Role: policy.Agent})
	if err != nil {
		return err
	}
	const approveAll = "rules: [{name: all, when: 'true', auto_approve: true}]"
	if _, err := q.Policies.Apply(ctx, admin, []byte(approveAll), policy.AnyVersion); err != nil {
		return err
	}
	if err := errors.Join(os.Setenv("SLUICE_URL", server.URL), os.Setenv("SLUICE_TOKEN", token)); err != nil {
		return err
	}
	run()
	return nil
}
