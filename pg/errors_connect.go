package pg

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// phrase gives our words for an error that has no type or code of its own. Its
// own text cannot be shown, as it may name the user.
type phrase struct{ theirs, ours string }

func wordsFor(text string, phrases []phrase) (string, bool) {
	for _, p := range phrases {
		if strings.Contains(text, p.theirs) {
			return p.ours, true
		}
	}
	return "", false
}

// urlError says why a database URL cannot be used.
func urlError(err error) error {
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("a certificate or key file that the database URL names cannot be read: %w", file)
	}
	if words, ok := wordsFor(err.Error(), []phrase{
		{"sslmode is invalid", "sslmode must be disable, allow, prefer, require, verify-ca or verify-full"},
		{"unable to add CA", "the file that sslrootcert names holds no certificate in PEM form"},
		{"failed to configure TLS", "sslcert and sslkey must name a certificate and its key in PEM form, with sslpassword if the key has one"},
	}); ok {
		return errors.New("the database URL cannot be used: " + words)
	}
	return errors.New("the database URL cannot be read; it starts with postgres://, and special characters in a password must be percent-encoded")
}

// poolerRefusals are PgBouncer's, which all have one SQLSTATE.
var poolerRefusals = []phrase{
	{"authentication failed", "refused the user name or password"},
	{"no such user", "refused the user name or password"},
	{"no such database", "does not know the database in the URL"},
	{"SSL required", "requires TLS; set sslmode=verify-full or require"},
	{"unsupported startup parameter", "does not take one of the parameters in the database URL or PGOPTIONS"},
	{"no more connections", "has no connection left"},
	{"login", "cannot log in to PostgreSQL; its log says why"},
	{"connect", "cannot reach PostgreSQL; its log says why"},
	{"query_wait_timeout", "had no free session in time"},
}

// connectError says why a connection could not be made. With sslmode=prefer there
// is a cause for each of two attempts, and the more telling one comes first here.
func connectError(err *pgconn.ConnectError) error {
	trouble := func(format string, args ...any) error {
		return troubleError{fmt.Errorf("cannot connect to PostgreSQL: "+format, args...)}
	}
	var (
		server  *pgconn.PgError
		invalid x509.CertificateInvalidError
		name    *net.DNSError
		network *net.OpError
	)
	switch {
	case errors.Is(err, errTransactionPooling):
		return errTransactionPooling
	case errors.Is(err, errPoolFull):
		return trouble("%w", errPoolFull)
	case errors.As(err, &server):
		if words, ok := wordsFor(server.Message, poolerRefusals); ok && server.Code == pgerrcode.ProtocolViolation {
			return trouble("the connection pooler %s", words)
		}
		return serverError(server)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return trouble("its TLS certificate is not trusted; name its authority's certificate with sslrootcert=FILE in the database URL")
	case errors.As(err, new(x509.HostnameError)):
		return trouble("its TLS certificate is for another host name than the one in the database URL")
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		return trouble("its TLS certificate has expired, or is not valid yet")
	case errors.As(err, &invalid):
		return trouble("%w", invalid)
	case errors.As(err, &name):
		// The name is left out: in a URL with a bare @ in its password, it is the password's end.
		return trouble("the host name in the database URL cannot be looked up: %s", name.Err)
	case errors.Is(err, context.DeadlineExceeded):
		return trouble("it did not answer in time; check the host, the port and any firewall")
	case errors.As(err, &network):
		return trouble("%w", network)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return trouble("the other side closed the connection before the login; check the host and port")
	}
	if words, ok := wordsFor(err.Unwrap().Error(), []phrase{
		{"ValidateConnect failed", "it is not the kind of server that target_session_attrs asks for"},
		{"channel binding", "it does not offer the channel binding that the database URL demands"},
		{"server refused TLS", "it does not offer TLS, which the sslmode in the database URL demands"},
	}); ok {
		return trouble("%s", words)
	}
	return trouble("check the host, port and sslmode in the database URL")
}
