package transport

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// TLS serves a certificate from PEM files, and follows them when they are renewed.
// It offers HTTP/1.1 alone, where a stalled reader shows as a stalled connection.
func TLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log}
	if err := c.load(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: c.get}, nil
}

type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu       sync.Mutex
	current  *tls.Certificate
	modified [2]time.Time // of the files when they were last tried
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.modified != c.stat() {
		if err := c.load(); err != nil { // a renewal may have replaced one file and not yet the other
			c.log.Warn("the earlier TLS certificate stays in use", "error", err)
		}
	}
	return c.current, nil
}

func (c *certificate) load() error {
	c.modified = c.stat()
	loaded, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("read the TLS certificate and its key: %w", err)
	}
	c.current = &loaded
	return nil
}

func (c *certificate) stat() (modified [2]time.Time) {
	for i, name := range []string{c.certFile, c.keyFile} {
		if info, err := os.Stat(name); err == nil {
			modified[i] = info.ModTime()
		}
	}
	return modified
}
