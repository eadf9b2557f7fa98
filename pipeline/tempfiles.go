package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"crumbs/importers/scratch"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// surveyTempFiles assumes that a temporary folder may hold anyone, since nothing records whose
// data an import or export has put there. It expires as an unread upload does.
func surveyTempFiles(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	folders, err := db.TempFolders(ctx)
	for _, folder := range folders {
		holdings.Count(inv.Rules, inv.Rules.JudgeTemporary(folder.MadeAt), 1)
		for person, erasure := range inv.Rules.Erasures {
			if folder.MadeAt.Before(erasure.At) {
				holdings.Note(person, retention.Remains{Unknown: 1})
			}
		}
	}
	return holdings, err
}

// destroyTempFiles removes what killed imports and exports left on this host.
func destroyTempFiles(ctx context.Context, db *pg.DB, _ *Purged) error {
	host, unnamed := os.Hostname()
	folders, err := db.TempFolders(ctx)
	err = cmp.Or(err, unnamed)
	for _, folder := range folders {
		if folder.Host != host {
			continue
		}
		_, before := os.Lstat(folder.Path)
		err = cmp.Or(err, scratch.RemoveAbandoned(folder.Path))
		_, after := os.Lstat(folder.Path)
		if errors.Is(after, fs.ErrNotExist) && (before == nil || seesParent(folder)) {
			err = cmp.Or(err, db.RemoveTempFolder(ctx, folder))
		}
	}
	return cmp.Or(err, scratch.Sweep())
}

// seesParent reports whether this process would see the folder if it were still there.
func seesParent(folder pg.TempFolder) bool {
	parent, err := scratch.ParentOf(folder.Path)
	return err == nil && parent.Is(scratch.Parent(folder.Parent))
}

// ForgetTempFiles drops, on record, the temporary folders that a purge here cannot
// remove. It is for those whose host or parent folder is gone.
func ForgetTempFiles(ctx context.Context, db *pg.DB) (forgotten int64, err error) {
	if err := cmp.Or(recordOverdue(ctx, db), destroyTempFiles(ctx, db, nil)); err != nil {
		return 0, err
	}
	folders, err := db.TempFolders(ctx)
	// A folder that this host can still see is not gone.
	folders = slices.DeleteFunc(folders, func(folder pg.TempFolder) bool {
		_, err := os.Lstat(folder.Path)
		return !errors.Is(err, fs.ErrNotExist)
	})
	if err != nil || len(folders) == 0 {
		return 0, err
	}
	_, err = db.Record(ctx, ledger.Event{Kind: ledger.TempFilesForgotten, Totals: &ledger.Totals{Left: int64(len(folders))}})
	for i := 0; err == nil && i < len(folders); i++ {
		err = db.RemoveTempFolder(ctx, folders[i])
	}
	return int64(len(folders)), err
}
