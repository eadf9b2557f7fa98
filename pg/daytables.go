package pg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
)

// DayTable is a table that holds days.
type DayTable struct {
	Name string // qualified, and quoted for SQL
	// Stray says that it is not a partition as crumbs makes them: it was detached,
	// renamed or given other bounds, or made by hand.
	Stray bool
	// Outdated says that it was detached before a migration added a column. Its rows
	// cannot be read until it is dissolved.
	Outdated bool

	oid uint32
}

// PartitionOf gives the table that crumbs keeps a date in.
func PartitionOf(date day.Date) DayTable { return DayTable{Name: partition(date)} }

// dayTablesSQL is the FROM clause that finds every table with days, but for their
// parent. It knows a detached partition by its name or by its trigger, and locks no table.
const dayTablesSQL = `pg_class
	WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND oid <> 'crumbs.tracking'::regclass AND oid = ANY(array(
		WITH RECURSIVE below (oid) AS (
			SELECT inhrelid FROM pg_inherits WHERE inhparent = 'crumbs.tracking'::regclass
			UNION ALL SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = below.oid)
		SELECT oid FROM below
		UNION SELECT tgrelid FROM pg_trigger WHERE tgfoid = (SELECT to_regproc('crumbs.forget_inputs')::oid)
		UNION SELECT oid FROM pg_class WHERE relname >= 'tracking_' AND relname < 'trackinh' AND relnamespace = 'crumbs'::regnamespace
			AND relkind IN ('r', 'p') AND relname ~ '^tracking_[0-9]{8}$'))`

// sharedColumnsSQL lists the columns of crumbs.tracking that the table t has too.
const sharedColumnsSQL = `array(
	SELECT quote_ident(attname) FROM pg_attribute own JOIN pg_attribute other USING (attname, atttypid)
	WHERE own.attrelid = 'crumbs.tracking'::regclass AND other.attrelid = t.oid AND own.attnum > 0 AND NOT own.attisdropped)`

// DayTables lists every table that holds days, with a partitioned one after its partitions.
func (v *View) DayTables(ctx context.Context) (tables []DayTable, err error) {
	var (
		oid          uint32
		schema, name string
		bounds       pgtype.Text // of a plain table that is attached to the parent itself
	)
	err = forEach(ctx, v.q, `
		SELECT oid, (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname,
			CASE WHEN relkind = 'r' AND oid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = 'crumbs.tracking'::regclass AND NOT inhdetachpending)
			     THEN pg_get_expr(relpartbound, 0) END
		FROM `+dayTablesSQL+` ORDER BY relkind DESC, relname`, nil, []any{&oid, &schema, &name, &bounds}, func() error {
		date, dated := partitionDate(name)
		from, below := idRange(date, date)
		regular := dated && schema == "crumbs" && bounds.String == "FOR VALUES FROM ('"+from+"') TO ('"+below+"')"
		tables = append(tables, DayTable{Name: pgx.Identifier{schema, name}.Sanitize(), Stray: !regular, oid: oid})
		return nil
	})
	for i := 0; err == nil && i < len(tables); i++ {
		if tables[i].Stray {
			err = v.q.QueryRow(ctx, `
				SELECT cardinality(`+sharedColumnsSQL+`) < (SELECT count(*) FROM pg_attribute WHERE attrelid = 'crumbs.tracking'::regclass AND attnum > 0 AND NOT attisdropped)
				FROM (SELECT $1::oid AS oid) t`, tables[i].oid).Scan(&tables[i].Outdated)
		}
	}
	return tables, err
}

// strayTables leaves out those that cannot be read.
func (v *View) strayTables(ctx context.Context) ([]DayTable, error) {
	tables, err := v.DayTables(ctx)
	return slices.DeleteFunc(tables, func(table DayTable) bool { return !table.Stray || table.Outdated }), err
}

// EachStrayRow lists the rows of the stray tables.
func (db *DB) EachStrayRow(ctx context.Context, visit func(DayTable, RowMeta)) error {
	return db.withView(ctx, func(v *View) error { return v.EachStrayRow(ctx, visit) })
}

// EachStrayRow lists the rows of the stray tables.
func (v *View) EachStrayRow(ctx context.Context, visit func(DayTable, RowMeta)) error {
	strays, err := v.strayTables(ctx)
	for i := 0; err == nil && i < len(strays); i++ {
		err = briefly(ctx, v.q, repairLockWait, func(tx pgx.Tx) error {
			return forEachMeta(ctx, tx, `ONLY `+strays[i].Name, nil, func(row RowMeta) { visit(strays[i], row) })
		})
	}
	return err
}

// RowGroup sums up the rows of a table that one transaction wrote. PostgreSQL
// gives an edited row a new xmin, which no statement can choose, so rows whose
// RowGroup is the same as before are unchanged.
type RowGroup struct {
	Table  DayTable
	File   uint32 // changes when the table is rewritten
	XMin   uint32
	Rows   int64
	Places int64 // a hash of their ctids
	Seal   int64 // the XOR of their seals
}

// RowGroups sums up the tables without reading a document.
func (v *View) RowGroups(ctx context.Context, tables []DayTable) (groups []RowGroup, err error) {
	tables = slices.DeleteFunc(slices.Clone(tables), func(table DayTable) bool { return table.Outdated })
	for some := range slices.Chunk(tables, partitionsAtOnce) {
		var selects []string
		for i, table := range some {
			selects = append(selects, fmt.Sprintf(`SELECT %d, tableoid, xmin, ctid, seal FROM ONLY %s`, i, table.Name))
		}
		var (
			i     int
			group RowGroup
		)
		err := briefly(ctx, v.q, longLockWait, func(tx pgx.Tx) error {
			return forEach(ctx, tx, `
				SELECT number, pg_relation_filenode(min(relation)), writer, count(*), sum(hashtid(place)), coalesce(bit_xor(seal), 0)
				FROM (`+strings.Join(selects, " UNION ALL ")+`) stored (number, relation, writer, place, seal) GROUP BY number, writer`, []any{pgx.QueryExecModeDescribeExec},
				[]any{&i, &group.File, &group.XMin, &group.Rows, &group.Places, &group.Seal}, func() error {
					group.Table = some[i]
					groups = append(groups, group)
					return nil
				})
		})
		if err != nil {
			return nil, err
		}
	}
	return groups, nil
}

// RowVersion is an id as it is stored, which need not be well-formed, and the
// transaction that wrote the row.
type RowVersion struct {
	ID   string
	XMin uint32
}

// VersionsExcept lists the rows of a table that other transactions than these wrote.
func (db *DB) VersionsExcept(ctx context.Context, table DayTable, xmins []uint32) (versions []RowVersion, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		var version RowVersion
		return unlessDropped(forEach(ctx, conn, `SELECT id, xmin FROM ONLY `+table.Name+` WHERE xmin::text::bigint NOT IN (SELECT unnest($1::bigint[]))`,
			[]any{xmins}, []any{&version.ID, &version.XMin}, func() error {
				versions = append(versions, version)
				return nil
			}))
	})
	return versions, err
}

// FetchFrom gives the rows of a table that have these ids.
func (db *DB) FetchFrom(ctx context.Context, table DayTable, ids []string) (rows []StoredRow, err error) {
	err = db.withView(ctx, func(v *View) error {
		rows, err = v.FetchFrom(ctx, table, ids)
		return err
	})
	return rows, err
}

// FetchFrom gives the rows of a table that have these ids.
func (v *View) FetchFrom(ctx context.Context, table DayTable, ids []string) ([]StoredRow, error) {
	rows, err := fetchRows(ctx, v.q, `ONLY `+table.Name+` WHERE id = ANY($1)`, ids)
	return rows, unlessDropped(err)
}

// RestoreRows gives rows the expiry and the seal that they have here.
func (t *Tx) RestoreRows(ctx context.Context, table DayTable, rows []RowMeta) error {
	var updates pgx.Batch
	for _, row := range rows {
		updates.Queue(`UPDATE ONLY `+table.Name+` SET expires_at = $2, doc = jsonb_set(doc, '{expiresAt}', to_jsonb($3::bigint)), seal = $4 WHERE id = $1`,
			row.RawID, row.ExpiresAt, row.ExpiresAt.Unix(), row.Seal)
	}
	return t.tx.SendBatch(ctx, &updates).Close()
}

// Dissolve moves the rows of a stray table to the partitions of their dates, and
// drops it. A row whose id is there already goes with the table.
func (t *Tx) Dissolve(ctx context.Context, table DayTable, wait time.Duration) error {
	if err := lockTable(ctx, t.tx, table.Name, wait); err != nil {
		return err
	}
	var columns, prefixes []string
	err := t.tx.QueryRow(ctx, `SELECT `+sharedColumnsSQL+`, array(SELECT DISTINCT left(id, 17) FROM `+table.Name+`) FROM (SELECT $1::text::regclass::oid AS oid) t`,
		table.Name).Scan(&columns, &prefixes)
	if err != nil {
		return err
	}
	var dates []day.Date
	for _, prefix := range prefixes {
		id, dated := day.ParseID(prefix)
		if !dated {
			return errors.New("a hold keeps a row whose id has no date, and no partition can take it")
		}
		dates = append(dates, id.Date)
	}
	list := strings.Join(columns, ", ")
	// The table may have the name or the range that a partition needs, so it goes first.
	_, err = t.tx.Exec(ctx, `CREATE TABLE crumbs.survivors AS SELECT * FROM `+table.Name)
	if err == nil {
		err = emptyOnSubscribers(ctx, t.tx, table.Name)
	}
	if err == nil {
		_, err = t.tx.Exec(ctx, `DROP TABLE `+table.Name)
	}
	for _, date := range dates {
		if err == nil {
			_, err = t.tx.Exec(ctx, `SELECT crumbs.ensure_partition($1)`, date.UTC())
		}
	}
	if err == nil {
		_, err = t.tx.Exec(ctx, `INSERT INTO crumbs.tracking (`+list+`) SELECT `+list+` FROM crumbs.survivors ON CONFLICT DO NOTHING; DROP TABLE crumbs.survivors`)
	}
	return err
}
