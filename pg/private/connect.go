package private

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Superuser is the role that ConnString logs in as.
const Superuser = "crumbs"

const (
	database = "postgres" // initdb creates this one, and creating another would slow the first start

	// No TCP port is opened. The number is part of the socket's name, and in the
	// pid file it shows that crumbs started the server.
	port       = "5499"
	socketFile = ".s.PGSQL." + port

	maxSocketPath = 103 // on macOS; Linux allows 107
)

func connString(socketDir string) string {
	query := url.Values{"host": {socketDir}, "port": {port}}.Encode()
	// libpq does not read + as a space.
	return "postgresql://" + Superuser + "@/" + database + "?" + strings.ReplaceAll(query, "+", "%20")
}

// usableAsHost reports whether clients can be given dir as it is. They take a
// comma to separate hosts.
func usableAsHost(dir string) bool {
	return len(filepath.Join(dir, socketFile)) <= maxSocketPath && !strings.Contains(dir, ",")
}

// dial succeeds exactly when a postmaster is alive and listening.
func (c *cluster) dial() (*net.UnixConn, error) {
	return net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(c.socketDir, socketFile)})
}

// takesConnections logs in over conn. After a backend's crash the postmaster still
// listens and its pid file still says ready, but it refuses logins with 57P03.
// Any other refusal, such as for too many clients, comes from a working server.
func (c *cluster) takesConnections(ctx context.Context, conn net.Conn) (bool, error) {
	config, err := pgconn.ParseConfig(connString(c.socketDir) + "&connect_timeout=5")
	if err != nil {
		return false, err
	}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	_, err = pgconn.ConnectConfig(ctx, config)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	return err == nil || refused && refusal.Code != "57P03", nil
}

var clientVariable = regexp.MustCompile(`^PG[A-Z][A-Z_]*`)

// clearClientEnvironment removes settings that were meant for some other server.
// No connection string overrides them all for both pgx and libpq: PGHOSTADDR
// would send psql elsewhere, and an unknown PGSERVICE fails in either.
func clearClientEnvironment() {
	for _, entry := range os.Environ() {
		if name := clientVariable.FindString(entry); name != "" {
			_ = os.Unsetenv(name)
		}
	}
}
