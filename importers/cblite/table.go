package cblite

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"crumbs/importers"
)

// table reads one of Couchbase Lite's key-value tables.
type table struct {
	db           *database
	name         string
	list         string // selects what a row holds
	scan, bodyOf *sqlite3.Stmt
}

// row is what can be known of a document without reading its body.
type row struct {
	rowid   int64
	key     string
	deleted bool
	size    int64
	purgeAt int64 // in Unix seconds; 0 for never
	lost    bool  // only the index still knows of it
}

func (db *database) table(name string) (*table, error) {
	t := &table{db: db, name: name}
	if guard(t.prepare) != nil {
		db.metDamage = true
		return nil, errOddTable
	}
	return t, nil
}

func (t *table) prepare() error {
	quoted := sqlite3.QuoteIdentifier(t.name)
	var columns []string
	computed := false
	err := t.db.each("PRAGMA table_xinfo("+quoted+")", func(column *sqlite3.Stmt) {
		const name, hidden = 1, 6
		columns = append(columns, strings.ToLower(column.ColumnText(name)))
		computed = computed || column.ColumnBool(hidden)
	})
	if err != nil || computed || slices.Contains(columns, "rowid") {
		return errOddTable
	}
	hasExtra := "false"
	if slices.Contains(columns, "extra") {
		hasExtra = "typeof(extra) != 'null'"
	}
	expiration := "0"
	if slices.Contains(columns, "expiration") {
		expiration = "CASE WHEN typeof(expiration) IN ('integer', 'real') THEN expiration END"
	}
	from := " FROM " + quoted + " NOT INDEXED"
	t.list = "SELECT rowid, key, flags, octet_length(body), " + expiration + from
	var errs [2]error
	t.scan, errs[0] = t.db.prepare(t.list + " ORDER BY rowid")
	t.bodyOf, errs[1] = t.db.prepare("SELECT body, version, " + hasExtra + from + " WHERE rowid = ?")
	return errors.Join(errs[:]...)
}

// step moves to a statement's next row and reads it. Damage that SQLite
// notices is errDamagedPage, after which other rows can still be read.
func (t *table) step(stmt *sqlite3.Stmt, read func() (bytes int)) (found bool, err error) {
	err = guard(func() error {
		if found = stmt.Step(); found {
			return t.db.account(read())
		}
		if stmt.Err() == nil || errors.Is(stmt.Err(), sqlite3.INTERRUPT) {
			return stmt.Err()
		}
		return errDamagedPage
	})
	t.db.metDamage = t.db.metDamage || err != nil
	return found && err == nil, err
}

// lookUp is step for a statement that finds one row by its rowid.
func (t *table) lookUp(stmt *sqlite3.Stmt, rowid int64, read func() (bytes int)) error {
	_ = stmt.Reset() // it repeats the statement's last error
	if err := stmt.BindInt64(1, rowid); err != nil {
		return err
	}
	found, err := t.step(stmt, read)
	if err == nil && !found {
		return errDamagedPage
	}
	return err
}

func (r *row) readFrom(stmt *sqlite3.Stmt) (bytes int) {
	const deletedFlag = 0x01
	*r = row{
		rowid:   stmt.ColumnInt64(0),
		key:     stmt.ColumnText(1),
		deleted: stmt.ColumnInt64(2)&deletedFlag != 0,
		size:    stmt.ColumnInt64(3),
		purgeAt: stmt.ColumnInt64(4) / 1000,
	}
	return 1 + len(r.key)
}

// rows visits every row. It returns errUnlisted if damage may have hidden some.
func (t *table) rows(visit func(row) error) error {
	var r row
	for last := int64(math.MinInt64); ; last = r.rowid {
		found, err := t.step(t.scan, func() int { return r.readFrom(t.scan) })
		if errors.Is(err, errDamagedPage) || (found && r.rowid <= last) {
			return t.salvage(last, visit)
		}
		if !found {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
}

// salvage visits the rows beyond the place where a scan met damage. The index
// of keys names them, and each is then reached from the root of the table.
func (t *table) salvage(after int64, visit func(row) error) error {
	var index, seek *sqlite3.Stmt
	if guard(func() (err error) {
		if seek, err = t.db.prepare(t.list + " WHERE rowid = ?"); err != nil {
			return err
		}
		index, err = t.db.prepare("SELECT rowid, key FROM " + sqlite3.QuoteIdentifier(t.name) +
			" INDEXED BY " + sqlite3.QuoteIdentifier("sqlite_autoindex_"+t.name+"_1") + " ORDER BY key")
		return err
	}) != nil {
		return errUnlisted
	}
	for {
		var listed, r row
		found, err := t.step(index, func() int {
			listed = row{rowid: index.ColumnInt64(0), key: index.ColumnText(1), lost: true}
			return 1 + len(listed.key)
		})
		switch {
		case errors.Is(err, errDamagedPage):
			return errUnlisted
		case !found:
			return err
		case listed.rowid <= after:
			continue
		}
		err = t.lookUp(seek, listed.rowid, func() int { return r.readFrom(seek) })
		if errors.Is(err, errDamagedPage) || (err == nil && r.key != listed.key) {
			r, err = listed, nil
		}
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return err
		}
	}
}

// appendBody appends a row's body column. It is bare if it is Fleece data and
// not a list of revisions, as rows last saved by 2.x have.
func (t *table) appendBody(b []byte, r row) (_ []byte, bare bool, err error) {
	// Reading may fail only at the body's end, so it is paid for first.
	if err := t.db.account(int(min(r.size, importers.MaxDocumentBytes))); err != nil {
		return b, false, err
	}
	err = t.lookUp(t.bodyOf, r.rowid, func() int {
		version := t.bodyOf.ColumnRawBlob(1)
		bare = (len(version) > 0 && version[0] == 0) || t.bodyOf.ColumnBool(2)
		b = append(b, t.bodyOf.ColumnRawBlob(0)...)
		return len(version)
	})
	return b, bare, err
}
