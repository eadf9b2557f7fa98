package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// TempFolder is a folder in which an import keeps unpacked copies of its input, or an export its draft.
type TempFolder struct {
	Host, Path string
	Parent     string // a scratch.Parent
	MadeAt     time.Time
}

// AddTempFolder records a folder before anything is put into it.
func (db *DB) AddTempFolder(ctx context.Context, folder TempFolder) error {
	return db.exec(ctx, `INSERT INTO crumbs.temp_folders (host, path, parent) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		folder.Host, folder.Path, folder.Parent)
}

// RemoveTempFolder forgets a folder that is gone.
func (db *DB) RemoveTempFolder(ctx context.Context, folder TempFolder) error {
	return db.exec(ctx, `DELETE FROM crumbs.temp_folders WHERE host = $1 AND path = $2`, folder.Host, folder.Path)
}

// TempFolders lists those of every host.
func (db *DB) TempFolders(ctx context.Context) (folders []TempFolder, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		rows, err := conn.Query(ctx, `SELECT host, path, parent, made_at FROM crumbs.temp_folders ORDER BY made_at`)
		if err == nil {
			folders, err = pgx.CollectRows(rows, pgx.RowToStructByPos[TempFolder])
		}
		return err
	})
	return folders, err
}
