package main

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheFirstStartLeadsToAFirstReview(t *testing.T) {
	t.Parallel()
	server, url := installation(storetest.SQLite(t).Flags()).serve(t)
	link := server.says(`(http\S+/setup/\w+)`)
	b := webtest.NewBrowser(t, url)
	b.Open("/")
	b.Sees("main", "Nobody has an account yet")
	b.Inspect("sign-in")
	b.Open(link)
	b.Inspect("set-up")
	b.Fill("[name=username]", "Dana")
	b.Fill("[name=password]", "correct horse")
	b.Follow("Create the admin")
	b.Inspect("first-token")
	curl := regexp.MustCompile(`(?s)Bearer (\w+).* -d '(.*)'`).FindStringSubmatch(b.Text(".snippet:last-of-type pre"))
	b.Follow("Open the queue")
	b.Inspect("queue-empty")

	webtest.NewCaller(t, url, curl[1]).Post("/api/v1/reviews", curl[2]).Want(http.StatusCreated)
	b.Sees("tr", "Send the welcome e-mail")
	webtest.NewCaller(t, link, "").Get("").Want(http.StatusNotFound, "has been used")
}

func TestAWaitingAgentAndAnOpenPageOutliveAKilledServer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		here := installation(db.Flags())
		server, url := here.serve(t)
		agent := client.New(url, here.run(t, "token", "create", "agent", "--role", "agent"))
		invitation := here.run(t, "user", "add", "dana", "--role", "approver", "--public-url", url)
		review, err := agent.Submit(t.Context(), client.ReviewRequest{Key: "k", Title: "Before the crash"})
		if err != nil {
			t.Fatal(err)
		}
		answer := make(chan string, 1)
		go func() {
			decided, err := agent.Wait(t.Context(), review.ID)
			answer <- fmt.Sprint(decided.State, err)
		}()
		b := webtest.NewBrowser(t, url)
		b.Open(invitation)
		b.Fill("[name=password]", "correct horse")
		b.Follow("Save it and sign in")

		server.signal(os.Kill)
		b.Sees("#connection", "Reconnecting")
		here.serve(t, "--listen", strings.TrimPrefix(url, "http://"))
		if _, err := agent.Submit(t.Context(), client.ReviewRequest{Key: "k2", Title: "After the crash"}); err != nil {
			t.Fatal(err)
		}
		b.Sees("#arrivals", "1 new")
		b.Open(review.URL)
		b.Follow("Approve")
		if got := <-answer; got != "approved<nil>" {
			t.Errorf("the agent got %s", got)
		}
	})
}

func TestAKillUnderLoadLosesNothingAcknowledged(t *testing.T) {
	testenv.Slow(t, "it kills a server under load")
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		here := installation(db.Flags())
		agentToken := here.run(t, "token", "create", "agent", "--role", "agent")
		personToken := here.person(t, "dana", "approver")
		server, url := here.serve(t)
		agent := client.New(url, agentToken, client.WithPatience(0))
		dana := client.New(url, personToken, client.WithPatience(0))

		var acknowledged sync.Map // a review's ID to whether its approval was acknowledged too
		var count atomic.Int64
		var load sync.WaitGroup
		for worker := range 16 {
			load.Go(func() {
				for n := range 10_000 {
					review, err := agent.Submit(t.Context(), client.ReviewRequest{Key: fmt.Sprint(worker, "/", n), Title: "t"})
					if err != nil {
						return
					}
					_, err = dana.Decide(t.Context(), review.ID, client.Ballot{Choice: "approve", Revision: 1})
					acknowledged.Store(review.ID, err == nil)
					count.Add(1)
				}
			})
		}
		testenv.Eventually(t, "some load", func() bool { return count.Load() > 100 })
		server.signal(os.Kill)
		load.Wait()

		here.run(t, "verify")
		_, url = here.serve(t)
		agent = client.New(url, agentToken)
		for id, approved := range acknowledged.Range {
			review, err := agent.Review(t.Context(), id.(string))
			if err != nil || (approved.(bool) && !review.Approved()) {
				t.Errorf("review %s is %s, %v", id, review.State, err)
			}
		}
	})
}
