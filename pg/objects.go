package pg

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// Object is a safeguard that the migrations install, or another of its kind on one of their tables.
type Object struct {
	Table   string // without the schema; empty for a function or a view
	Kind    string
	Name    string
	Install string // SQL
	Drop    string // SQL; empty where installing replaces it
}

// IsConstraint reports whether installing the object fails on rows that break it.
func (o Object) IsConstraint() bool { return o.Kind == "constraint" || o.Kind == "NOT NULL" }

// objectsSQL describes the objects of a schema's functions and views, and of some of its
// tables. A partition cannot differ in what it inherits, so that is left out.
const objectsSQL = `
	WITH t AS (
		SELECT oid, relname::text, format('%s.%I', relnamespace::regnamespace, relname) AS name, relispartition, relrowsecurity, relforcerowsecurity
		FROM pg_class WHERE relnamespace = $1::text::regnamespace AND relkind IN ('r', 'p') AND ($2::text[] IS NULL OR relname = ANY($2))
	)
	SELECT '', 'function', proname::text, pg_get_functiondef(oid), ''
	FROM pg_proc WHERE pronamespace = $1::text::regnamespace AND prokind = 'f'
	UNION ALL
	(SELECT '', 'view', relname::text, format('CREATE OR REPLACE VIEW %s.%I%s AS %s', relnamespace::regnamespace, relname,
		' WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid)), ''
	FROM pg_class WHERE relnamespace = $1::text::regnamespace AND relkind = 'v' ORDER BY oid) -- each after those that it reads
	UNION ALL
	SELECT relname, 'row security', '', format('ALTER TABLE %s %s ROW LEVEL SECURITY, %s ROW LEVEL SECURITY', name,
		CASE WHEN relrowsecurity THEN 'ENABLE' ELSE 'DISABLE' END, CASE WHEN relforcerowsecurity THEN 'FORCE' ELSE 'NO FORCE' END), ''
	FROM t
	UNION ALL
	SELECT relname, 'policy', polname, format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, name,
		CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
		CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
		CASE WHEN polroles = '{0}' THEN 'PUBLIC' ELSE array_to_string(polroles::regrole[], ', ') END,
		' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'),
		format('DROP POLICY %I ON %s', polname, name)
	FROM t JOIN pg_policy ON polrelid = t.oid
	UNION ALL
	SELECT relname, 'trigger', tgname, pg_get_triggerdef(g.oid) || CASE WHEN tgenabled = 'O' THEN '' ELSE format(' -- enabled: %s', tgenabled) END,
		format('DROP TRIGGER %I ON %s', tgname, name)
	FROM t JOIN pg_trigger g ON tgrelid = t.oid WHERE NOT tgisinternal AND tgparentid = 0
	UNION ALL
	SELECT relname, 'rule', rulename, pg_get_ruledef(r.oid), format('DROP RULE %I ON %s', rulename, name)
	FROM t JOIN pg_rewrite r ON ev_class = t.oid
	UNION ALL
	SELECT relname, 'constraint', conname, format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(c.oid)),
		format('ALTER TABLE %s DROP CONSTRAINT %I', name, conname)
	FROM t JOIN pg_constraint c ON conrelid = t.oid WHERE contype NOT IN ('n', 't') AND coninhcount = 0
	UNION ALL
	SELECT relname, 'NOT NULL', attname, format('ALTER TABLE %s ALTER %I SET NOT NULL', name, attname), ''
	FROM t JOIN pg_attribute ON attrelid = t.oid WHERE attnum > 0 AND attnotnull AND NOT relispartition
	UNION ALL
	SELECT relname, 'statistics target', attname, format('ALTER TABLE ONLY %s ALTER %I SET STATISTICS 0', name, attname), ''
	FROM t JOIN pg_attribute ON attrelid = t.oid WHERE attnum > 0 AND attstattarget = 0 AND NOT attisdropped`

// readObjects takes every table if tables is nil.
func readObjects(ctx context.Context, tx pgx.Tx, schema string, tables []string) ([]Object, error) {
	// The search path decides which names PostgreSQL prints with their schema.
	if _, err := tx.Exec(ctx, `SET LOCAL search_path = pg_catalog`); err != nil {
		return nil, err
	}
	rows, err := tx.Query(ctx, objectsSQL, schema, tables)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Object])
}

// ChangedObject is an object that is not as the migrations install it. Want is
// nil for one that was added, and Have for one that is missing.
type ChangedObject struct{ Want, Have *Object }

// Object gives whichever of the two there is.
func (c ChangedObject) Object() Object {
	if c.Want != nil {
		return *c.Want
	}
	return *c.Have
}

// ChangedObjects compares the database with what the migrations install. It
// gives ErrNoReference if it cannot tell what that is.
func (db *DB) ChangedObjects(ctx context.Context) ([]ChangedObject, error) {
	reference, err := db.reference(ctx)
	if err != nil {
		return nil, err
	}
	var want, have []Object
	// A purge changes a partition's triggers, and drops partitions, under this lock.
	err = db.Snapshot(ctx, func(v *View) error {
		var current bool
		err := v.q.QueryRow(ctx, `SELECT version = $1 AND NOT dirty FROM crumbs.schema_migrations`, SchemaVersion()).Scan(&current)
		if err != nil || !current {
			return cmp.Or(err, errors.New("a newer crumbs has migrated the database meanwhile; upgrade crumbs"))
		}
		dates, err := partitionDates(ctx, v.q)
		if err != nil {
			return err
		}
		var (
			ofPartition []Object
			tables      []string
		)
		for _, object := range reference {
			if object.Table == partitionName(referenceDate)[1] {
				ofPartition = append(ofPartition, object)
			} else {
				want = append(want, object)
			}
		}
		for _, date := range dates {
			want = append(want, onDate(ofPartition, date)...)
		}
		for _, object := range want {
			tables = append(tables, object.Table)
		}
		slices.Sort(tables)
		return briefly(ctx, v.q, longLockWait, func(tx pgx.Tx) (err error) {
			have, err = readObjects(ctx, tx, "crumbs", slices.Compact(tables))
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return compareObjects(want, have), nil
}

func compareObjects(want, have []Object) (changed []ChangedObject) {
	key := func(o Object) [3]string { return [3]string{o.Table, o.Kind, o.Name} }
	// PostgreSQL leaves the schema out of the names of the reference's temporary tables.
	text := func(o Object) string { return strings.ReplaceAll(o.Install, "crumbs.", "") }
	present := make(map[[3]string]*Object, len(have))
	for i := range have {
		present[key(have[i])] = &have[i]
	}
	for i := range want {
		if found := present[key(want[i])]; found == nil || text(*found) != text(want[i]) {
			changed = append(changed, ChangedObject{&want[i], found})
		}
		delete(present, key(want[i]))
	}
	for i := range have {
		if present[key(have[i])] != nil && have[i].Drop != "" {
			changed = append(changed, ChangedObject{Have: &have[i]})
		}
	}
	return changed
}

// ReinstallObject makes an object what the migrations install.
func (db *DB) ReinstallObject(ctx context.Context, changed ChangedObject) error {
	steps := []string{`SET LOCAL search_path = crumbs`}
	if view := changed.Object(); view.Kind == "view" {
		// Replacing keeps the view's grants and what is built on it, but cannot take a column away.
		return db.repair(ctx, steps[0]+`; DO $view$ BEGIN `+view.Install+` EXCEPTION WHEN invalid_table_definition THEN
			DROP VIEW `+view.Name+` CASCADE; `+view.Install+` END $view$`)
	}
	if changed.Have != nil {
		steps = append(steps, changed.Have.Drop)
	}
	if changed.Want != nil {
		steps = append(steps, changed.Want.Install)
	}
	return db.repair(ctx, strings.Join(steps, ";\n"))
}

// ClearStatistics removes the copies of values that ANALYZE took from a table
// while it was allowed to. Setting the target back to 0 leaves them.
func (db *DB) ClearStatistics(ctx context.Context, table string, wait time.Duration) error {
	name := pgx.Identifier{"crumbs", table}.Sanitize()
	return db.Exclusively(ctx, func(t *Tx) error {
		var collected, mayDelete, isPartition bool
		err := t.tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pg_stats s JOIN pg_attribute a ON attrelid = c.oid AND a.attname = s.attname AND attstattarget = 0
			               WHERE schemaname = 'crumbs' AND tablename = relname),
			       has_table_privilege('pg_statistic', 'DELETE'), relispartition
			FROM pg_class c WHERE oid = $1::text::regclass`, name).Scan(&collected, &mayDelete, &isPartition)
		switch {
		case err != nil, !collected:
		case mayDelete:
			_, err = t.tx.Exec(ctx, `DELETE FROM pg_statistic WHERE starelid = $1::text::regclass`, name)
		case isPartition:
			err = t.Dissolve(ctx, DayTable{Name: name}, wait)
		default:
			err = errStatisticsStay
		}
		return err
	})
}
