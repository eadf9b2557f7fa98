// Package pg holds all of crumbs' SQL. Its errors never quote stored or bound values.
package pg

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg/private"
)

const (
	oldestServer   = 14
	maxConnections = 32 // opened only as needed
	connectTimeout = 15 * time.Second
)

// ErrNoDatabase says that crumbs has stored nothing at the place given.
var ErrNoDatabase = errors.New("no crumbs database")

// Location says which database to use.
type Location struct {
	URL     string // empty for the private database
	DataDir string
	// CheckTime, if set, is given the server's time before anything is created or migrated.
	CheckTime func(time.Time) error
	// AsFound leaves the schema alone, or absent. It is for DB.Load.
	AsFound bool
}

// DB is an open, migrated database. It is safe for concurrent use.
type DB struct {
	ID ledger.DatabaseID
	// IsNew says that opening the database created it.
	IsNew bool

	pool         *pgxpool.Pool
	connString   string
	server       *private.Server // nil for an external server
	lastRules    atomic.Pointer[retention.Rules]
	changedRules atomic.Bool
	clock        *clockWatch // nil if the clock is not watched
}

// Open opens a database that exists, and gives ErrNoDatabase otherwise.
func Open(ctx context.Context, at Location) (*DB, error) { return open(ctx, at, false) }

// OpenOrCreate is Open for commands that may start a new database.
func OpenOrCreate(ctx context.Context, at Location) (*DB, error) { return open(ctx, at, true) }

func open(ctx context.Context, at Location, create bool) (*DB, error) {
	db := &DB{connString: at.URL}
	if at.URL == "" {
		var err error
		db.server, err = private.Start(ctx, at.DataDir, create)
		if errors.Is(err, private.ErrAbsent) {
			return nil, fmt.Errorf("%w in %s", ErrNoDatabase, at.DataDir)
		} else if err != nil {
			return nil, err
		}
		db.connString = db.server.ConnString()
	}
	err := db.connect(ctx)
	if err == nil && at.CheckTime != nil {
		err = db.checkTime(ctx, at.CheckTime)
	}
	if err == nil && !at.AsFound {
		err = db.prepare(ctx, create)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) connect(ctx context.Context) error {
	config, err := pgxpool.ParseConfig(db.connString)
	if err != nil {
		return urlError(err)
	}
	config.MaxConns = maxConnections
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		scanInfinity(conn)
		return nil
	}
	config.PrepareConn = applyBudget
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.ConnConfig.RuntimeParams["application_name"] = "crumbs"
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	withSettings(&config.ConnConfig.Config, nil)
	checkPoolerOnce(&config.ConnConfig.Config)
	if db.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return safe(err)
	}
	return db.with(ctx, checkServer)
}

func checkServer(conn *pgx.Conn) error {
	if version := majorVersion(conn.PgConn()); version < oldestServer {
		return fmt.Errorf("the server is PostgreSQL %d; crumbs needs %d or newer", version, oldestServer)
	}
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return nil
}

func majorVersion(conn *pgconn.PgConn) int {
	version := conn.ParameterStatus("server_version")
	rest := strings.TrimLeft(version, "0123456789")
	major, _ := strconv.Atoi(strings.TrimSuffix(version, rest))
	return major
}

// Private reports whether crumbs runs the server itself.
func (db *DB) Private() bool { return db.server != nil }

// Close disconnects, and stops a private server that nobody else uses.
func (db *DB) Close() error {
	if db.pool != nil {
		db.pool.Close()
	}
	if db.server != nil {
		return db.server.Close()
	}
	return nil
}
