package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"
)

const approval = `{"choice": "approve", "revision": 1}`

func reportLatency(what string, took []time.Duration, target time.Duration) {
	p99 := percentile(took, 99)
	figure := fmt.Sprintf("median %s, p99 %s", ms(percentile(took, 50)), ms(p99))
	report(what, figure, "p99 under "+target.String(), p99 < target)
}

func (s sluice) pendingReviews(count int) (ids []string, err error) {
	var mu sync.Mutex
	err = s.fill(count, func(c conn, n int64) error {
		created, err := c.do(s.agent, "POST", "/api/v1/reviews", reviewBody(n))
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		ids = append(ids, created.field("id"))
		return nil
	})
	return ids, err
}

// decideEach approves reviews one after another, and calls then with the time at which each was sent.
func (s sluice) decideEach(ids []string, then func(i int, sent time.Time) error) error {
	c, err := s.dial()
	if err != nil {
		return err
	}
	defer c.Close()
	for i, id := range ids {
		sent := time.Now()
		if _, err := c.do(s.person, "POST", "/api/v1/reviews/"+id+"/decision", approval); err != nil {
			return err
		}
		if err := then(i, sent); err != nil {
			return err
		}
	}
	return nil
}

// waiters times decisions from being sent until the waiting agent has read them, while 5,000 others wait on.
func (b *bench) waiters() error {
	const waiting, decided = 5000, 500
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	ids, err := s.pendingReviews(waiting + decided)
	if err != nil {
		return err
	}
	polls := make([]conn, len(ids))
	for i, id := range ids {
		poll, err := s.dial()
		if err != nil {
			return err
		}
		polls[i] = poll
		b.cleanUp = append(b.cleanUp, func() { _ = poll.Close() })
		if err := poll.send(s.agent, "GET", "/api/v1/reviews/"+id+"?wait=5m", ""); err != nil {
			return err
		}
	}
	time.Sleep(3 * time.Second) // for the server to read them all
	var took []time.Duration
	err = s.decideEach(ids[:decided], func(i int, sent time.Time) error {
		heard, err := polls[i].receive()
		if err != nil {
			return err
		}
		took = append(took, time.Since(sent))
		if heard.field("state") != "approved" {
			return fmt.Errorf("a waiter heard %.200s", heard.body)
		}
		return nil
	})
	if err != nil {
		return err
	}
	reportLatency("Decision to agent, 5,000 waiting", took, 25*time.Millisecond)
	return nil
}

// sockets times decisions from being sent until each of 1,000 browsers has them.
func (b *bench) sockets() error {
	const browsers = 1000
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	ids, err := s.pendingReviews(100)
	if err != nil {
		return err
	}
	var readers errgroup.Group
	b.cleanUp = append(b.cleanUp, func() { _ = readers.Wait() }) // they end as their sockets close
	heard := make(chan time.Time, browsers*len(ids))
	for range browsers {
		socket, err := s.openSocket(len(ids))
		if err != nil {
			return err
		}
		b.cleanUp = append(b.cleanUp, func() { _ = socket.Close() })
		readers.Go(func() error { return listenForDecisions(socket, heard) })
	}
	var took []time.Duration
	err = s.decideEach(ids, func(_ int, sent time.Time) error {
		timeout := time.After(time.Minute)
		for range browsers {
			select {
			case at := <-heard:
				took = append(took, at.Sub(sent))
			case <-timeout:
				return errors.New("a socket never heard of a decision")
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	reportLatency("Decision to browser, 1,000 sockets", took, 100*time.Millisecond)
	return nil
}

func (s sluice) openSocket(after int) (*websocket.Conn, error) {
	header := http.Header{"Cookie": {strings.TrimPrefix(s.browser, "Cookie: ")}}
	socket, response, err := websocket.DefaultDialer.Dial(fmt.Sprintf("ws://%s/live?after=%d", s.address, after), header)
	if err != nil {
		return nil, err
	}
	_, _, err = socket.ReadMessage() // it is live once it has caught up
	return socket, errors.Join(err, response.Body.Close())
}

func listenForDecisions(socket *websocket.Conn, heard chan<- time.Time) error {
	for {
		_, message, err := socket.ReadMessage()
		if err != nil {
			return err
		}
		if bytes.Contains(message, []byte("review.decided")) {
			heard <- time.Now()
		}
	}
}
