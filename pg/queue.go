package pg

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	riverSchema  = "crumbs"
	workerPrefix = "crumbs worker "
	// workerTimeout is how long a process may send no query before it counts as dead.
	workerTimeout = 20 * time.Second
)

// River logs the server's errors as they are, and those may quote a row.
var riverLogger = slog.New(slog.DiscardHandler)

// Queue is one process's connection to the backfill queue. The process counts as
// alive while its control session exists. The server closes that session after
// workerTimeout without a query, so the process must call Rescue more often.
type Queue struct {
	DB *DB

	name    string // of the control session; the pool's sessions add "/pool"
	mutex   sync.Mutex
	control *pgx.Conn // outside the pool, so that it never waits behind writers
}

func (db *DB) queueMigrator() (*rivermigrate.Migrator[pgx.Tx], error) {
	return rivermigrate.New(riverpgxv5.New(db.pool), &rivermigrate.Config{Schema: riverSchema, Logger: riverLogger})
}

// MigrateQueue sets up River's tables.
func (db *DB) MigrateQueue(ctx context.Context) error {
	migrator, err := db.queueMigrator()
	if err != nil {
		return err
	}
	if state, err := migrator.Validate(ctx, nil); err != nil || state.OK {
		return safe(err)
	}
	return db.withSessionLock(ctx, `SELECT pg_advisory_lock($1)`, migrationLock, func(*pgx.Conn) error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

// jobClient inserts, lists, cancels and deletes jobs in the caller's transactions.
var jobClient = sync.OnceValue(func() *river.Client[pgx.Tx] {
	client, _ := river.NewClient(riverpgxv5.New(nil), &river.Config{Schema: riverSchema, Logger: riverLogger}) // fails only for a wrong Config
	return client
})

// JoinQueue opens the control session, and a pool of that many connections.
func (db *DB) JoinQueue(ctx context.Context, connections int) (q *Queue, err error) {
	if err := db.MigrateQueue(ctx); err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	db.pool.Reset()
	q = &Queue{DB: &DB{ID: db.ID, clock: db.clock}, name: workerPrefix + rand.Text()}
	config := db.pool.Config()
	config.MaxConns = int32(connections)
	control := config.ConnConfig.Copy()
	config.ConnConfig.RuntimeParams["application_name"] = q.name + "/pool"
	control.RuntimeParams["application_name"] = q.name
	withSettings(&control.Config, settings{"idle_session_timeout": workerTimeout.String(), "idle_in_transaction_session_timeout": workerTimeout.String()})
	if q.DB.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, safe(err)
	}
	if q.control, err = pgx.ConnectConfig(ctx, control); err != nil {
		q.DB.pool.Close()
		return nil, safe(err)
	}
	return q, nil
}

// Leave disconnects. Jobs that the process still has are then free for others.
func (q *Queue) Leave() {
	q.DB.pool.Close()
	_ = q.withControl(func(ctx context.Context, conn *pgx.Conn) error { return conn.Close(ctx) })
}

// withControl takes no context, since a cancelled query would close the session.
// Once the session is lost, the process must join the queue again.
func (q *Queue) withControl(use func(context.Context, *pgx.Conn) error) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), workerTimeout)
	defer cancel()
	err := use(ctx, q.control)
	if err != nil && q.control.IsClosed() {
		return errConnectionLost
	}
	return safe(err)
}
