package pg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ErrBusy says that another session held a lock for too long.
var ErrBusy error = troubleError{errors.New("another session holds a lock")}

var errConnectionLost = troubleError{errors.New("the connection to PostgreSQL was lost; nothing half-done was kept")}

// troubleError is the error of a server that is down, full or overloaded.
type troubleError struct{ error }

// troubleCodes are the classes and codes of SQLSTATE that say so.
var troubleCodes = []string{"08", pgerrcode.ReadOnlySQLTransaction, "40", "53", "57P", "58"}

// IsServerTrouble reports whether an error would have met any work just then.
func IsServerTrouble(err error) bool { return errors.As(err, new(troubleError)) }

var ownWords = map[string]string{
	pgerrcode.InvalidPassword:                   "it refused the user name or password",
	pgerrcode.InvalidAuthorizationSpecification: "it refused the login; check the user name, sslmode and pg_hba.conf",
	pgerrcode.InvalidCatalogName:                "the database in the URL does not exist; create it first",
	pgerrcode.TooManyConnections:                "it has no connection left",
	pgerrcode.DiskFull:                          "its disk is full",
	pgerrcode.OutOfMemory:                       "it is out of memory or of lock slots",
	pgerrcode.InsufficientPrivilege:             "permission denied; connect as the role that owns the schema crumbs, or may create it",
}

// The messages of these classes name objects and states, never values.
var quotableClasses = []string{"0A", "25", "40", "42", "55", "57", "58"}

// safe replaces errors whose text may hold a row, a user name or a password.
func safe(err error) error {
	var (
		server  *pgconn.PgError
		connect *pgconn.ConnectError
		network *net.OpError
		scan    pgx.ScanArgError
	)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.As(err, &connect):
		return connectError(connect)
	case errors.As(err, &server):
		return serverError(server)
	case errors.As(err, &network), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, pgconn.ErrConnClosed):
		return errConnectionLost
	case errors.As(err, &scan):
		return errors.New("a stored value is not of the form that crumbs wrote")
	}
	return err
}

func serverError(err *pgconn.PgError) error {
	if err.Code == pgerrcode.LockNotAvailable {
		return ErrBusy
	}
	words, ok := ownWords[err.Code]
	switch {
	case ok:
	case isForbiddenByPublication(err):
		words = "a publication forbids changes to one of crumbs' tables; see `crumbs incident list`"
	case slices.Contains(quotableClasses, err.Code[:min(2, len(err.Code))]):
		words = err.Message
	default:
		words = "it refused a statement"
	}
	worded := fmt.Errorf("error from PostgreSQL: %s (SQLSTATE %s)", words, err.Code)
	if slices.ContainsFunc(troubleCodes, func(code string) bool { return strings.HasPrefix(err.Code, code) }) {
		return troubleError{worded}
	}
	return worded
}

// isForbiddenByPublication goes by the routine, as the error shares its codes with many others.
func isForbiddenByPublication(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Routine == "CheckCmdReplicaIdentity"
}

func hasCode(err error, code string) bool {
	var server *pgconn.PgError
	return errors.As(err, &server) && server.Code == code
}
