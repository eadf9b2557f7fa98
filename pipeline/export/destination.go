package export

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"crumbs/pg"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inputs"
)

// ErrDestination says that a package must not be written where it was asked for.
var ErrDestination = errors.New("keep it elsewhere")

// CheckDestination refuses a path in a folder that crumbs manages.
func CheckDestination(ctx context.Context, db *pg.DB, out string) error {
	if inbox.Encloses(filepath.Dir(out)) {
		return fmt.Errorf("--out is inside an inbox, where the next run would import the package; %w", ErrDestination)
	}
	backups, err := db.Backups(ctx)
	if slices.ContainsFunc(backups, func(b pg.Backup) bool { return inputs.IsWithin(out, b.Place) }) {
		return fmt.Errorf("--out is inside a backup, which must hold nothing that an erasure would miss; %w", ErrDestination)
	}
	return err
}
