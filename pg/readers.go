package pg

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// ReaderViews are what `crumbs grant` lets a role read.
var ReaderViews = []string{"crumbs.days", "crumbs.points"}

// ErrNoRole says that the server does not know a role.
var ErrNoRole = errors.New("the server has no such role")

// Access is what a role can read, by any grant or membership.
type Access struct {
	Views bool // all of ReaderViews
	// Tables are the others in the schema of which it can read a column, partitions aside.
	Tables []string
	// IsOwner says that it has the rights of crumbs' own role.
	IsOwner bool
}

// AccessOf says what a role can read. It gives ErrNoRole also for "public", which GRANT would take to mean everyone.
func (t *Tx) AccessOf(ctx context.Context, role string) (access Access, err error) {
	err = t.tx.QueryRow(ctx, `
		SELECT has_database_privilege(r.oid, current_database(), 'CONNECT') AND has_schema_privilege(r.oid, 'crumbs', 'USAGE')
		           AND (SELECT bool_and(has_table_privilege(r.oid, name, 'SELECT')) FROM unnest($2::text[]) name),
		       array(SELECT 'crumbs.' || relname FROM pg_class c
		             WHERE relnamespace = 'crumbs'::regnamespace AND relkind IN ('r', 'p', 'v') AND NOT relispartition
		               AND 'crumbs.' || relname <> ALL($2) AND has_any_column_privilege(r.oid, c.oid, 'SELECT') ORDER BY 1),
		       pg_has_role(r.oid, (SELECT relowner FROM pg_class WHERE oid = 'crumbs.tracking'::regclass), 'USAGE')
		FROM pg_roles r WHERE rolname::text = $1`, role, ReaderViews).Scan(&access.Views, &access.Tables, &access.IsOwner)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoRole
	}
	return access, err
}

// GrantViews lets a role read ReaderViews. Where crumbs' role does not own the
// schema or the database, PostgreSQL only warns, so the caller must check AccessOf.
func (t *Tx) GrantViews(ctx context.Context, role string) error {
	return t.runGenerated(ctx, `
		SELECT concat(format('GRANT USAGE ON SCHEMA crumbs TO %I; GRANT SELECT ON %s TO %1$I;', $1::text, array_to_string($2::text[], ', ')),
			CASE WHEN NOT has_database_privilege($1::text, current_database(), 'CONNECT')
			     THEN format('GRANT CONNECT ON DATABASE %I TO %I', current_database(), $1::text) END)`, role)
}

// RevokeViews takes the views away. It leaves the way into the database and the
// schema, which other grants may rest on.
func (t *Tx) RevokeViews(ctx context.Context, role string) error {
	return t.runGenerated(ctx, `SELECT format('REVOKE SELECT ON %s FROM %I CASCADE', array_to_string($2::text[], ', '), $1::text)`, role)
}

// runGenerated has the server write the statements, as GRANT takes no parameters.
func (t *Tx) runGenerated(ctx context.Context, query, role string) error {
	var statements string
	err := t.tx.QueryRow(ctx, query, role, ReaderViews).Scan(&statements)
	if err == nil {
		_, err = t.tx.Exec(ctx, statements)
	}
	return err
}
