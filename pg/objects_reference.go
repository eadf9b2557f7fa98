package pg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"crumbs/migrations"
	"crumbs/model/day"
	"crumbs/model/retention"
)

// The migrations are the only definition of crumbs' objects. To learn how this
// server prints them, they are run in the session's temporary schema and rolled
// back. The result is stored, which saves the time and serves read-only sessions.

// ErrNoReference says that the migrations could not be run that way.
var ErrNoReference = errors.New("crumbs' own database objects were not checked, as this session may not create temporary tables")

var errStatisticsStay = errors.New("the statistics that were already collected stay, as only a superuser can remove them")

// referenceDate is that of the partition which stands for all.
const referenceDate day.Date = 11356

var schemaName = regexp.MustCompile(`\bcrumbs\b`)

// onDate gives the reference partition's objects as the partition of another date has them.
func onDate(reference []Object, date day.Date) []Object {
	oldName, name := partitionName(referenceDate)[1], partitionName(date)[1]
	oldDate, newDate := referenceDate.String(), date.String()
	objects := slices.Clone(reference)
	for i := range objects {
		objects[i].Table = name
		objects[i].Install = strings.ReplaceAll(strings.ReplaceAll(objects[i].Install, oldName, name), oldDate, newDate)
	}
	return objects
}

// reference gives the objects that the migrations install.
func (db *DB) reference(ctx context.Context) (objects []Object, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		var (
			secret, text, mac []byte
			key               retention.Key
		)
		err := conn.QueryRow(ctx, `SELECT secret, objects::text, uuid_send(objects_mac) FROM crumbs.settings LEFT JOIN crumbs.checks ON true`).
			Scan(&secret, &text, &mac)
		if err != nil {
			return err
		}
		copy(key[:], secret)
		macOf := func(text []byte) [16]byte {
			return key.Token(fmt.Appendf(nil, "objects %d %s", SchemaVersion(), conn.PgConn().ParameterStatus("server_version")), text)
		}
		if want := macOf(text); string(want[:]) == string(mac) {
			return json.Unmarshal(text, &objects)
		}
		err = briefly(ctx, conn, longLockWait, func(tx pgx.Tx) (err error) {
			objects, err = migrateTemporarily(ctx, tx)
			return err
		})
		if hasCode(err, pgerrcode.ReadOnlySQLTransaction) || hasCode(err, pgerrcode.InsufficientPrivilege) {
			return ErrNoReference
		} else if err != nil {
			return err
		}
		if text, err = json.Marshal(objects); err != nil {
			return err
		}
		_, err = conn.Exec(ctx, `
			INSERT INTO crumbs.checks (secret_hash, objects, objects_mac) SELECT sha256(secret), $1::text::json, $2 FROM crumbs.settings
			ON CONFLICT (only_row) DO UPDATE SET objects = excluded.objects, objects_mac = $2`, string(text), macOf(text))
		return err
	})
	return objects, err
}

func migrateTemporarily(ctx context.Context, tx pgx.Tx) ([]Object, error) {
	if _, err := tx.Exec(ctx, `CREATE TEMPORARY TABLE schema_migrations (dirty boolean)`); err != nil {
		return nil, err
	}
	var schema string
	if err := tx.QueryRow(ctx, `SELECT nspname FROM pg_namespace WHERE oid = pg_my_temp_schema()`).Scan(&schema); err != nil {
		return nil, err
	}
	files, err := migrations.Files.ReadDir(".")
	var script []byte
	for i := 0; err == nil && i < len(files); i++ {
		var sql []byte
		sql, err = migrations.Files.ReadFile(files[i].Name())
		script = append(script, sql...)
	}
	if err != nil {
		return nil, err
	}
	script = fmt.Appendf(script, "SELECT crumbs.ensure_partition('%s'); DROP TABLE crumbs.schema_migrations", referenceDate)
	if _, err := tx.Exec(ctx, schemaName.ReplaceAllString(string(script), schema)); err != nil {
		return nil, err
	}
	objects, err := readObjects(ctx, tx, schema, nil)
	back := strings.NewReplacer(schema, "crumbs", "pg_temp.", "crumbs.")
	for i := range objects {
		objects[i].Install, objects[i].Drop = back.Replace(objects[i].Install), ""
	}
	return objects, err
}
