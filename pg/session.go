package pg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// settings are those of a session, by name.
type settings map[string]string

// sessionSettings replace whatever the server, the database or the role would give.
var sessionSettings = settings{
	"jit": "off",
	// A generic plan would lock and visit every partition.
	"plan_cache_mode": "force_custom_plan",
	// This would have the planner study the checks of each partition, which exclude nothing.
	"constraint_exclusion": "off",
	// Statements after a lock must see what was committed while they waited.
	"default_transaction_isolation": "read committed",
	// A role that cannot see expired rows gets an error, not a clean report.
	"row_security": "off",

	// A rewrite takes as long as its partition is large, and a session that holds a
	// job's lock idles until the job ends. Work that must not wait sets its own limit.
	"statement_timeout":                   "0",
	"lock_timeout":                        "0",
	"idle_session_timeout":                "0",
	"idle_in_transaction_session_timeout": "0",
	// With no timeout, these are what frees the locks of a host that has vanished.
	"tcp_keepalives_idle":     "60",
	"tcp_keepalives_interval": "10",
	"tcp_keepalives_count":    "6",
}

const firstWithTransactionTimeout = 17

var (
	errTransactionPooling = errors.New("the database URL leads to a connection pooler in transaction or statement mode, where crumbs' locks cannot work; " +
		"connect to PostgreSQL directly, or give crumbs a pool with pool_mode = session")
	errPoolFull = troubleError{errors.New("the login succeeded, but no session followed in time; " +
		"if a connection pooler is in between, it cannot reach PostgreSQL or its pool is full (allow 20 connections for each crumbs process)")}
)

// withSettings makes each connection of config take sessionSettings, and more on
// top. They are set once it is open, because poolers refuse or drop them at login.
func withSettings(config *pgconn.Config, more settings) {
	timeout := config.ConnectTimeout
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		all := maps.Clone(sessionSettings)
		if majorVersion(conn) >= firstWithTransactionTimeout {
			all["transaction_timeout"] = "0"
		}
		maps.Copy(all, more)
		var sql strings.Builder
		for name, value := range all {
			fmt.Fprintf(&sql, "SET %s = '%s';", name, value)
		}
		_, err := firstStatement(ctx, conn, timeout, sql.String())
		return err
	}
}

// firstStatement limits the wait, since a pooler takes a login at once and looks
// for a free session only when a statement comes.
func firstStatement(ctx context.Context, conn *pgconn.PgConn, timeout time.Duration, sql string) ([]*pgconn.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errPoolFull)
	defer cancel()
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return results, err
}

// checkPoolerOnce puts requireOwnSession before the settings of config's first connection.
func checkPoolerOnce(config *pgconn.Config) {
	var checked atomic.Bool
	applySettings := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		if !checked.Load() {
			if err := requireOwnSession(ctx, *config, conn); err != nil {
				return err
			}
			checked.Store(true)
		}
		return applySettings(ctx, conn)
	}
}

// requireOwnSession refuses a pooler that moves a client between sessions, where an
// advisory lock would stay behind for good. It leaves nothing in any session.
func requireOwnSession(ctx context.Context, config pgconn.Config, conn *pgconn.PgConn) error {
	backendOf := func(conn *pgconn.PgConn) (string, error) {
		results, err := firstStatement(ctx, conn, config.ConnectTimeout, `SELECT pg_backend_pid()`)
		if err != nil {
			return "", err
		} else if len(results) == 0 || len(results[0].Rows) == 0 {
			return "", errConnectionLost
		}
		return string(results[0].Rows[0][0]), nil
	}
	// Only a pooler or a proxy makes up the process id that comes with the login.
	own, err := backendOf(conn)
	if err != nil || own == strconv.Itoa(int(conn.PID())) {
		return err
	}
	config.AfterConnect = nil
	other, err := pgconn.ConnectConfig(ctx, &config)
	if err != nil {
		return err
	}
	defer other.Close(ctx)
	// A pooler that reuses the latest session gives ours to the other client. One
	// that takes its sessions in turn gives us another. Its other clients can hide
	// either by chance, but not in every round.
	const rounds = 4
	for _, client := range slices.Repeat([]*pgconn.PgConn{other, conn, conn}, rounds) {
		backend, err := backendOf(client)
		if err != nil {
			return err
		} else if (backend == own) != (client == conn) {
			return errTransactionPooling
		}
	}
	return nil
}
