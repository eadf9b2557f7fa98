package private

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Superuser is the role that ConnString logs in as.
const Superuser = "crumbs"

const (
	database = "postgres" // initdb makes it anyway; another would slow the first start

	// No port is opened. The number names the socket, and tells a pid file of
	// ours from that of a server that someone started by hand.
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

// takesConnections logs in, because a postmaster whose backend has crashed
// still listens, and its pid file still says ready, while it winds down. Any
// other refusal, such as for too many clients, comes from a working server.
func takesConnections(conn *net.UnixConn) bool {
	const cannotConnectNow = "57P03"
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	client := pgproto3.NewFrontend(conn, conn)
	client.Send(&pgproto3.StartupMessage{
		ProtocolVersion: pgproto3.ProtocolVersion30,
		Parameters:      map[string]string{"user": Superuser, "database": database},
	})
	for err := client.Flush(); err == nil; {
		var reply pgproto3.BackendMessage
		reply, err = client.Receive()
		switch reply := reply.(type) {
		case *pgproto3.ErrorResponse:
			return reply.Code != cannotConnectNow
		case *pgproto3.ReadyForQuery:
			return true
		}
	}
	return false
}

var clientVariable = regexp.MustCompile(`^PG[A-Z][A-Z_]*`)

// clearClientEnvironment drops settings that were meant for some other server.
// No connection string overrides them all for both pgx and libpq: PGHOSTADDR
// would send psql elsewhere, and an unknown PGSERVICE fails in either.
func clearClientEnvironment() {
	for _, entry := range os.Environ() {
		if name := clientVariable.FindString(entry); name != "" {
			_ = os.Unsetenv(name)
		}
	}
}
