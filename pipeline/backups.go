package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/backup/place"
)

func surveyBackups(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	inv.backups, holdings, err = backup.Survey(ctx, db, inv.Rules)
	return holdings, err
}

func purgeBackups(ctx context.Context, db *pg.DB, purged *Purged) error {
	failure := backup.Purge(ctx, db)
	all, err := ListBackups(ctx, db)
	purged.BackupsLeft = notInOrder(all)
	return cmp.Or(failure, err)
}

// errBackupsLeft is for a change that only a refresh can take into a backup.
var errBackupsLeft = errors.New("a backup could not be brought up to date, and may still have these days; `crumbs backup list` says why")

// ListBackups describes all of a database's backups. It changes nothing.
func ListBackups(ctx context.Context, db *pg.DB) ([]backup.Info, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	all, _, err := backup.Survey(ctx, db, rules)
	return all, err
}

func notInOrder(all []backup.Info) []backup.Info {
	return slices.DeleteFunc(all, func(b backup.Info) bool { return b.State == retention.BackupOK })
}

// SaveRules writes a change of the rules to the backups, and gives those that are not in order then.
func SaveRules(ctx context.Context, db *pg.DB) ([]backup.Info, error) {
	if known, err := db.Backups(ctx); err != nil || len(known) == 0 {
		return nil, err
	}
	clock, err := readClock(ctx, db)
	if err == nil {
		err = backup.SaveRules(ctx, db, clock.Check() == nil)
	}
	all, unlisted := ListBackups(ctx, db)
	return notInOrder(all), cmp.Or(err, unlisted)
}

// backupInfos leaves out the paths.
func (inv *Inventory) backupInfos() []retention.BackupInfo {
	infos := make([]retention.BackupInfo, len(inv.backups))
	for i := range infos {
		infos[i] = inv.backups[i].BackupInfo
	}
	return infos
}

// BackupTarget is a place to back up to.
type BackupTarget struct {
	Place      place.Place
	Recipients []string // none to keep those that the backup has
}

// Backup makes a backup or refreshes one. It first records what is overdue: a backup leaves
// that out, and a restore must not hide the lapse.
func Backup(ctx context.Context, db *pg.DB, target *BackupTarget) (backup.Refreshed, error) {
	if err := recordOverdue(ctx, db); err != nil {
		return backup.Refreshed{}, err
	}
	return backup.Refresh(ctx, db, target.Place, target.Recipients)
}
