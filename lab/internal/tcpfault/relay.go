package tcpfault

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// Relay stands between the worker and Toxiproxy. Toxiproxy's counters cover a whole proxy and move
// only when a connection ends, so they cannot show that this worker met a fault. The relay can.
type Relay struct {
	// Address is where the worker connects.
	Address  string
	listener net.Listener
	dial     func(context.Context) (net.Conn, error)
	admit    func() bool
	stop     context.CancelFunc
	working  sync.WaitGroup
	witness  atomic.Pointer[Witness]
}

// StartRelay passes each connection that admit allows to one made by dial.
func StartRelay(ctx context.Context, dial func(context.Context) (net.Conn, error), admit func() bool) (*Relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	r := &Relay{Address: listener.Addr().String(), listener: listener, dial: dial, admit: admit, stop: stop}
	r.working.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return // Close has closed the listener
			}
			r.working.Go(func() { r.serve(ctx, client) })
		}
	})
	return r, nil
}

// Watch shows all traffic to a witness, or to none if it is nil.
func (r *Relay) Watch(w *Witness) { r.witness.Store(w) }

// Close ends the relay and its connections.
func (r *Relay) Close() error {
	defer r.working.Wait()
	r.stop()
	return r.listener.Close()
}

func (r *Relay) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	if !r.admit() {
		return
	}
	server, err := r.dial(ctx)
	if err != nil {
		passOn(err, client)
		return
	}
	defer server.Close()
	stop := context.AfterFunc(ctx, func() {
		_ = client.Close()
		_ = server.Close()
	})
	defer stop()
	var sending sync.WaitGroup
	sending.Go(func() {
		err := pump(server, client, func(int) { r.witness.Load().sent(client) })
		passOn(err, server)
	})
	err = pump(client, server, func(n int) { r.witness.Load().received(client, n) })
	r.witness.Load().ended(client, err)
	passOn(err, client)
	sending.Wait()
}

// pump copies until the source ends, and shows each piece to see before the destination can act on it.
func pump(to, from net.Conn, see func(n int)) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			see(n)
			if _, err := to.Write(buffer[:n]); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

// passOn ends a connection as its counterpart ended: in good order, or with a reset.
func passOn(cause error, conn net.Conn) {
	tcp, ok := conn.(*net.TCPConn)
	if ok && errors.Is(cause, io.EOF) {
		_ = tcp.CloseWrite() // the peer may have gone already
		return
	}
	if ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
