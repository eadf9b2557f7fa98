package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Exposure is something made by hand that shows or keeps what crumbs hides.
type Exposure struct {
	What   string // in words, with names
	Repair string // in words, in the imperative
	SQL    string // that makes the repair
}

// SecretGrants lists the grants that let another role read the secret key, the roster or
// merge_state. Whoever has the owner's rights needs no grant, and is left out.
// A reader of the whole table keeps the columns that are meant for readers.
func (db *DB) SecretGrants(ctx context.Context) ([]Exposure, error) {
	return db.exposures(ctx, `
		WITH secrets (oid, attname) AS (
			SELECT oid, 'merge_state' FROM day_tables UNION ALL SELECT 'crumbs.settings'::regclass, 'secret'
			UNION ALL SELECT 'crumbs.roster'::regclass, 'entry'
		), grants AS (
			SELECT c.oid::regclass AS name, attname, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role, bool_or(whole) AS whole
			FROM secrets s JOIN pg_class c USING (oid),
			LATERAL (SELECT true AS whole, * FROM aclexplode(relacl) UNION ALL
			         SELECT false, acl.* FROM pg_attribute a, aclexplode(attacl) acl WHERE attrelid = c.oid AND a.attname = s.attname) acl
			WHERE privilege_type = 'SELECT' AND (grantee = 0 OR NOT pg_has_role(grantee, relowner, 'USAGE'))
			GROUP BY 1, 2, 3
		)
		SELECT format('%s may read %s of %s', role, attname, name), format('revoke that from %s on %s', role, name),
			CASE WHEN NOT whole THEN format('REVOKE SELECT (%I) ON %s FROM %s CASCADE', attname, name, role)
			     WHEN attname <> 'merge_state' THEN format('REVOKE SELECT ON %s FROM %s CASCADE', name, role)
			     ELSE format('REVOKE SELECT ON %s FROM %s CASCADE; GRANT SELECT (id, doc, expires_at) ON %1$s TO %2$s', name, role) END
		FROM grants ORDER BY 1`)
}

// Copies lists the materialized views of days, the views that row security does
// not apply to, and the indexes and statistics objects that keep values in pg_statistic.
func (db *DB) Copies(ctx context.Context) ([]Exposure, error) {
	return db.exposures(ctx, `
		WITH RECURSIVE uses AS (
			SELECT DISTINCT ev_class AS view, refobjid AS used FROM pg_rewrite r
			JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class
			WHERE ev_class >= 16384 -- lower ones are PostgreSQL's own
		), readers (oid) AS (
			SELECT oid FROM day_tables UNION SELECT view FROM uses JOIN readers ON used = readers.oid
		)
		SELECT format('the materialized view %s keeps a copy of days', oid::regclass), format('drop %s and what depends on it', oid::regclass),
			format('DROP MATERIALIZED VIEW IF EXISTS %s CASCADE', oid::regclass)
		FROM readers JOIN pg_class USING (oid) WHERE relkind = 'm'
		UNION
		SELECT format('the view %s shows hidden days, as it reads with its owner''s rights', v.oid::regclass),
			format(CASE WHEN can_invoke THEN 'make %s read with its user''s rights' ELSE 'drop %s and what depends on it' END, v.oid::regclass),
			format(CASE WHEN can_invoke THEN 'ALTER VIEW IF EXISTS %s SET (security_invoker)' ELSE 'DROP VIEW IF EXISTS %s CASCADE' END, v.oid::regclass)
		FROM uses JOIN day_tables d ON d.oid = used JOIN pg_class t ON t.oid = used JOIN pg_class v ON v.oid = view JOIN pg_roles o ON o.oid = v.relowner,
			(SELECT current_setting('server_version_num')::int >= 150000 AS can_invoke) server
		WHERE v.relkind = 'v' AND v.relpersistence <> 't' AND (rolbypassrls OR pg_has_role(o.oid, t.relowner, 'USAGE'))
		  AND v.oid IS DISTINCT FROM to_regclass('crumbs.visible_days') -- ChangedObjects checks that this one hides them
		  AND NOT EXISTS (SELECT FROM pg_options_to_table(v.reloptions)
		                  WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::boolean END)
		UNION
		SELECT format('the index %s is on an expression, whose statistics keep values of destroyed days', i.oid::regclass),
			format('drop %s', i.oid::regclass), format('DROP INDEX IF EXISTS %s', i.oid::regclass)
		FROM pg_index JOIN day_tables d ON d.oid = indrelid JOIN pg_class i ON i.oid = indexrelid WHERE indexprs IS NOT NULL AND NOT relispartition
		UNION
		SELECT format('the statistics object %s keeps values of destroyed days', name), format('drop %s', name), format('DROP STATISTICS IF EXISTS %s', name)
		FROM pg_statistic_ext JOIN day_tables d ON d.oid = stxrelid, format('%s.%I', stxnamespace::regnamespace, stxname) AS name
		ORDER BY 1`)
}

// exposures runs a query that may use day_tables: the parent and every table that holds days.
func (db *DB) exposures(ctx context.Context, query string) (found []Exposure, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		rows, err := conn.Query(ctx, `
			WITH day_tables AS MATERIALIZED (SELECT oid FROM `+dayTablesSQL+` UNION ALL SELECT 'crumbs.tracking'::regclass)
			SELECT * FROM (`+query+`) found`)
		if err == nil {
			found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Exposure])
		}
		return err
	})
	return found, err
}

// RepairExposure revokes the grant, or changes or drops the object.
func (db *DB) RepairExposure(ctx context.Context, exposure Exposure) error {
	return db.repair(ctx, exposure.SQL)
}
