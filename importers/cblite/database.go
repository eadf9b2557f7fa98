package cblite

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"

	"crumbs/importers"
)

// Values of PRAGMA user_version.
const (
	oldestVersion = 201
	newestVersion = 599
)

// schemaTimeout ends the reading of a schema that is built to have no end. A
// real one takes under a millisecond.
const schemaTimeout = 10 * time.Second

// database is a read-only connection to a file that is not trusted.
type database struct {
	conn   *sqlite3.Conn
	name   string // under which SQLite finds the snapshot
	blocks *blockCache
	tables map[string]bool
	// allowance is how many more bytes may be read from rows. Rows that add up
	// to far more than their file share pages, and could keep a reader busy for hours.
	allowance int64
	metDamage bool
}

var lastName atomic.Uint64

// idleConnections have no file attached. Starting SQLite afresh costs about as
// much as reading a phone's month.
var idleConnections = make(chan *sqlite3.Conn, 8)

// guard turns a panic, which is how the SQLite library reports that it has
// reached its memory limit or gone out of bounds, into a fault of the file.
func guard(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	return call()
}

func openDatabase(ctx context.Context, file *snapshot) (*database, error) {
	db := &database{
		name:      "cblite-" + strconv.FormatUint(lastName.Add(1), 10),
		blocks:    newBlockCache(file),
		tables:    map[string]bool{},
		allowance: 4*file.size + 1<<20,
	}
	readervfs.Create(db.name, db.blocks)
	var version int
	err := guard(func() (err error) {
		version, err = db.connect(ctx)
		return err
	})
	if err != nil {
		err = errDamaged
	} else {
		err = db.checkVersion(version)
	}
	if err != nil {
		db.close(false)
		return nil, err
	}
	return db, nil
}

func (db *database) connect(ctx context.Context) (version int, err error) {
	select {
	case db.conn = <-idleConnections:
	default:
		if db.conn, err = sqlite3.OpenFlags(":memory:", sqlite3.OPEN_READONLY|sqlite3.OPEN_URI); err != nil {
			return 0, err
		}
	}
	// Pages are read once, so a cache would only cost fresh memory.
	if err := loadSchema(ctx, db.conn, "ATTACH 'file:"+db.name+"?vfs=reader' AS phone; PRAGMA phone.cache_size = 16"); err != nil {
		return 0, err
	}
	err = errors.Join(
		db.each("SELECT name FROM phone.sqlite_schema WHERE type IN ('table', 'view') AND octet_length(name) < 64",
			func(row *sqlite3.Stmt) { db.tables[row.ColumnText(0)] = true }),
		db.each("PRAGMA phone.user_version", func(row *sqlite3.Stmt) { version = row.ColumnInt(0) }))
	return version, err
}

// loadSchema makes a connection safe for an untrusted file, and runs setUp.
func loadSchema(ctx context.Context, conn *sqlite3.Conn, setUp string) error {
	conn.Limit(sqlite3.LIMIT_LENGTH, importers.MaxDocumentBytes)
	_, errViews := conn.Config(sqlite3.DBCONFIG_ENABLE_VIEW, false)
	// With this, SQLite opens a file that is cut short or has a damaged schema entry.
	_, errLenient := conn.Config(sqlite3.DBCONFIG_WRITABLE_SCHEMA, true)
	limited, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	conn.SetInterrupt(limited)
	defer conn.SetInterrupt(ctx)
	return errors.Join(errViews, errLenient, conn.Exec("PRAGMA temp_store = memory; PRAGMA cell_size_check = on; "+
		setUp+"; SELECT count(*) FROM sqlite_schema NOT INDEXED WHERE type"))
}

func (db *database) checkVersion(version int) error {
	switch {
	case version > 0 && version < oldestVersion && db.has("docs") && db.has("revs"):
		return errTooOld
	case version < oldestVersion || !db.has("kvmeta"):
		return errForeign
	case version > newestVersion:
		return tooNew(version)
	case db.has(trackingCollection.deleted) && !db.has(trackingCollection.live):
		return errDamaged // the two are made and dropped together
	}
	return nil
}

func (db *database) has(table string) bool { return db.tables[table] }

func (db *database) prepare(query string) (*sqlite3.Stmt, error) {
	stmt, _, err := db.conn.PrepareFlags(query, sqlite3.PREPARE_NO_VTAB)
	return stmt, err
}

// each runs a query about the schema.
func (db *database) each(query string, visit func(row *sqlite3.Stmt)) error {
	stmt, err := db.prepare(query)
	if err != nil {
		return err
	}
	for stmt.Step() {
		visit(stmt)
	}
	return errors.Join(stmt.Err(), stmt.Close())
}

// account notes that bytes were read from rows.
func (db *database) account(bytes int) error {
	if db.allowance -= int64(bytes); db.allowance < 0 {
		return errDamaged
	}
	return nil
}

// close also closes the statements that are still open. Only a connection that
// met no damage is fit for another file.
func (db *database) close(sound bool) {
	defer db.blocks.release()
	defer readervfs.Delete(db.name)
	if db.conn == nil {
		return
	}
	for _, stmt := range slices.Collect(db.conn.Stmts()) {
		_ = guard(stmt.Close) // it repeats the statement's last error
	}
	if sound && !db.metDamage && guard(func() error { return db.conn.Exec("DETACH phone") }) == nil {
		db.conn.SetInterrupt(context.Background())
		select {
		case idleConnections <- db.conn:
			return
		default:
		}
	}
	_ = guard(db.conn.Close)
}
