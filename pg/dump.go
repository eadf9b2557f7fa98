package pg

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"crumbs/migrations"
	"crumbs/model/day"
)

// Table names a table of the schema crumbs, and the columns that its Tuples have.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Tables are all that a backup holds.
type Tables struct {
	Days, Ledger Table
	Others       []Table // in the order in which the migrations make them
}

// notDumped describe the database's own files or what it has, so they would be
// wrong in any other. A restored database makes them afresh.
var notDumped = []string{"known_inputs", "gateway_positions", "unfinished_writes", "checks", "backup_summaries"}

// ownTables leaves out users' tables, which may hold days that no rule reaches.
var ownTables = sync.OnceValue(func() (names []string) {
	created := regexp.MustCompile(`CREATE (?:UNLOGGED )?TABLE (?:IF NOT EXISTS )?crumbs\.(\w+)`)
	files, _ := migrations.Files.ReadDir(".") // embedded files can always be read
	for _, file := range files {
		text, _ := migrations.Files.ReadFile(file.Name())
		for _, match := range created.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(notDumped, name) })
})

// Tables reads from the catalog which tables and columns a backup holds.
func (v *View) Tables(ctx context.Context) (tables Tables, err error) {
	var table Table
	err = forEach(ctx, v.q, `
		SELECT relname, array(SELECT attname::text FROM pg_attribute WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum)
		FROM pg_class WHERE relnamespace = 'crumbs'::regnamespace AND relname = ANY($1::name[]) ORDER BY array_position($1::name[], relname)`,
		[]any{ownTables()}, []any{&table.Name, &table.Columns}, func() error {
			switch table.Name {
			case "tracking":
				tables.Days = table
			case "ledger":
				tables.Ledger = table
			default:
				tables.Others = append(tables.Others, table)
			}
			table = Table{}
			return nil
		})
	return tables, err
}

func (t Table) sqlName() string { return pgx.Identifier{"crumbs", t.Name}.Sanitize() }

// sqlColumns has NULL in place of each column to skip.
func (t Table) sqlColumns(skip ...string) string {
	list := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		if list[i] = (pgx.Identifier{column}).Sanitize(); slices.Contains(skip, column) {
			list[i] = "NULL"
		}
	}
	return strings.Join(list, ", ")
}

// EachTuple reads a table. A tuple is valid until visit returns.
func (v *View) EachTuple(ctx context.Context, table Table, visit func(Tuple) error) error {
	return v.eachTuple(ctx, `SELECT `+table.sqlColumns()+` FROM `+table.sqlName(), visit)
}

// EachEntryTuple is EachTuple for the ledger's entries after one.
func (v *View) EachEntryTuple(ctx context.Context, table Table, after int64, visit func(Tuple) error) error {
	return v.eachTuple(ctx, fmt.Sprintf(`SELECT %s FROM crumbs.ledger WHERE seq > %d ORDER BY seq`, table.sqlColumns(), after), visit)
}

func (v *View) eachTuple(ctx context.Context, sql string, visit func(Tuple) error) error {
	return briefly(ctx, v.q, longLockWait, func(tx pgx.Tx) (err error) {
		var tuple Tuple
		rows := tx.Conn().PgConn().ExecParams(ctx, sql, nil, nil, nil, []int16{pgx.BinaryFormatCode})
		for err == nil && rows.NextRow() {
			tuple = appendTuple(tuple[:0], rows.Values())
			err = visit(tuple)
		}
		_, closeErr := rows.Close()
		return cmp.Or(err, closeErr)
	})
}

// DumpedDay is a row of the table of days. Its bytes are those of its Tuple.
type DumpedDay struct {
	StoredRow
	Tuple Tuple
	// Version is a hash of the small columns, whose seal stands for the large ones.
	Version uint64
}

var (
	largeColumns = []string{"doc", "merge_state"}
	errBadTuple  = errors.New("a row is not of the form that crumbs wrote")
)

// ParseDay reads a tuple of the table of days.
func (t Table) ParseDay(tuple Tuple) (DumpedDay, error) {
	row, rest := DumpedDay{Tuple: tuple}, []byte(tuple[min(2, len(tuple)):])
	for _, column := range t.Columns {
		if len(rest) < 4 {
			return row, errBadTuple
		}
		end := 4
		if length := binary.BigEndian.Uint32(rest); length != nullLength {
			if end += int(length); end > len(rest) {
				return row, errBadTuple
			}
			row.set(column, rest[4:end])
		}
		if !slices.Contains(largeColumns, column) {
			row.Version = xxh3.HashSeed(rest[:end], row.Version)
		}
		rest = rest[end:]
	}
	return row, nil
}

func (d *DumpedDay) set(column string, value []byte) {
	const year2000 = 946_684_800 // PostgreSQL counts microseconds from then
	var number int64
	for _, b := range value[:min(8, len(value))] {
		number = number<<8 | int64(b)
	}
	switch moment := time.Unix(year2000+number/1e6, number%1e6*1e3); column {
	case "id":
		d.RawID = string(value)
		d.ID, _ = day.ParseID(d.RawID)
	case "doc":
		d.Doc = value[min(1, len(value)):] // after the version of jsonb
	case "expires_at":
		d.ExpiresAt = moment
	case "cut_at":
		d.CutAt = moment
	case "point_count":
		d.PointCount = int(number)
	case "seal":
		d.Seal = number
	case "merge_state":
		d.MergeState = value
	case "expiry_basis":
		d.Basis = day.Basis(value)
	}
}

// EachDay reads the rows of a date. A row is valid until visit returns.
func (v *View) EachDay(ctx context.Context, table Table, date day.Date, visit func(DumpedDay) error) error {
	return v.eachDay(ctx, table, date, nil, visit)
}

// ListDays is EachDay without the documents.
func (v *View) ListDays(ctx context.Context, table Table, date day.Date, visit func(DumpedDay) error) error {
	return v.eachDay(ctx, table, date, largeColumns, visit)
}

func (v *View) eachDay(ctx context.Context, table Table, date day.Date, skip []string, visit func(DumpedDay) error) error {
	return v.eachTuple(ctx, `SELECT `+table.sqlColumns(skip...)+` FROM ONLY `+partition(date), func(tuple Tuple) error {
		row, err := table.ParseDay(tuple)
		if err != nil {
			return err
		}
		return visit(row)
	})
}

// PartitionFiles gives the number of each date's file, which changes whenever days of the date are destroyed.
func (v *View) PartitionFiles(ctx context.Context) (map[day.Date]uint32, error) {
	var (
		files = map[day.Date]uint32{}
		name  string
		file  uint32
	)
	return files, forEach(ctx, v.q, `SELECT relname, relfilenode FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid
		WHERE inhparent = 'crumbs.tracking'::regclass AND relnamespace = 'crumbs'::regnamespace`, nil, []any{&name, &file}, func() error {
		if date, ok := partitionDate(name); ok {
			files[date] = file
		}
		return nil
	})
}

// SnapshotOf gives a view of one date at one moment, and holds up only a purge of
// that date. The view has no Rules. If the date has no partition, read is not called.
func (db *DB) SnapshotOf(ctx context.Context, date day.Date, read func(*View) error) error {
	return db.with(ctx, func(conn *pgx.Conn) error {
		return unlessDropped(pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			// LOCK takes no snapshot, so the view is not older than a rewrite that it waits for.
			if err := awaitLock(ctx, tx, longLockWait, `LOCK TABLE ONLY `+partition(date)+` IN ACCESS SHARE MODE`); err != nil {
				return err
			}
			return read(&View{db: db, q: tx})
		}))
	})
}
