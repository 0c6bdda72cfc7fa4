package outbound

import (
	"crypto/x509"
	"net/http"
	"syscall"
)

// Trust makes the sender accept a test's own certificate.
func (s *Sender) Trust(certificate *x509.Certificate) {
	s.tls.RootCAs = x509.NewCertPool()
	s.tls.RootCAs.AddCert(certificate)
}

// ForbidEverything shows that connections are checked, without aiming one at a forbidden address.
func (s *Sender) ForbidEverything(checked func(address string)) {
	s.dialer.Control = func(_, address string, _ syscall.RawConn) error {
		checked(address)
		return errForbiddenAddress
	}
}

// UseTransport stands in for the network, so that a test can run on a fake clock.
func (s *Sender) UseTransport(transport http.RoundTripper) { s.client.Transport = transport }
