// Package remote holds what the clients of buckets and gateways have in common:
// how they retry, and how they word a server that did not answer.
package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"
)

// Error says that a server cannot be used at all, so that it is no fault of one
// input. Its text is written by crumbs and holds no credentials.
type Error struct {
	Place string
	Cause string // what is wrong, as a clause
	Fix   string // what to do, as an order
}

func (e *Error) Error() string { return e.Place + ": " + e.Cause + "; " + e.Fix }

// Attempts is how often a request is made by default. The pauses add up to 6 s.
const Attempts = 6

const (
	firstPause, lastPause = 200 * time.Millisecond, 10 * time.Second
	// patience ends an attempt whose reply has stalled.
	patience = 5 * time.Minute
)

// Retry calls try until it succeeds, or says that another attempt would not help.
func Retry(ctx context.Context, attempts int, try func(context.Context) (again bool, err error)) error {
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		limited, cancel := context.WithTimeout(ctx, patience)
		again, err := try(limited)
		cancel()
		if attempts--; err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err == nil || !again || attempts <= 0 {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// IsBusy reports whether an HTTP status asks the client to come back later.
func IsBusy(status int) bool {
	return slices.Contains([]int{
		http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, status)
}

// Unanswered words a request that got no whole reply. The error's own text is
// left out, since it quotes the URL and may quote the reply.
func Unanswered(place string, err error) *Error {
	e := &Error{place, "the server's reply could not be read", "check the address and that the server is up, then try again"}
	errno, isErrno := errors.AsType[syscall.Errno](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		e.Cause, e.Fix = "the server's certificate is not trusted", "name its authority's certificate in SSL_CERT_FILE"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		e.Cause, e.Fix = "the server's certificate has expired or is for another name", "check the address and the certificate"
	case errors.Is(err, http.ErrSchemeMismatch):
		e.Cause, e.Fix = "the server does not speak HTTPS", "check the scheme and the port"
	case errors.As(err, new(*net.DNSError)):
		e.Cause = "the server's name cannot be resolved"
	case isErrno:
		e.Cause = "the server cannot be reached (" + errno.Error() + ")"
	case isNetwork && network.Timeout():
		e.Cause = "the server did not answer in time"
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		e.Cause = "the server's reply was cut off"
	}
	return e
}
