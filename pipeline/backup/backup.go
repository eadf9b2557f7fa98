package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup/place"
)

const (
	// A refresh or a purge waits for the lock. A change of the rules gives up soon, since
	// whoever has the lock writes that change afterwards.
	refreshLockWait = 12 * time.Hour
	saveRulesWait   = time.Second
)

// ErrDrill says that a database may use no inbox and no backup.
var ErrDrill = errors.New("this database was restored without --take-over, so it may use no inbox and no backup; " +
	"to put it in the place of the other, restore again with --take-over")

// RefuseDrill gives ErrDrill for such a database.
func RefuseDrill(ctx context.Context, db *pg.DB) error {
	drill, err := db.IsDrill(ctx)
	if drill {
		return ErrDrill
	}
	return err
}

// Refreshed is a backup after a refresh.
type Refreshed struct {
	Info
	Dates        int   `json:"dates"`
	DatesWritten int   `json:"datesWritten"`
	Bytes        int64 `json:"bytes"`
	// Repaired are the files that were found damaged and written again.
	Repaired []string `json:"repaired"`
}

// Refresh makes a backup or brings one up to date. Without recipients, it keeps those that the backup has.
func Refresh(ctx context.Context, db *pg.DB, at place.Place, recipients []string) (result Refreshed, err error) {
	if err := RefuseDrill(ctx, db); err != nil {
		return result, err
	}
	err = withLock(ctx, db, refreshLockWait, func() error {
		u, err := adopt(ctx, db, at, recipients)
		if err != nil {
			return err
		}
		before := u.old
		if err := u.run(ctx, (*update).refresh); err != nil {
			return err
		}
		rules, err := db.Rules(ctx)
		if err == nil {
			result = u.result(rules, before)
		}
		return err
	})
	if err != nil {
		return result, fmt.Errorf("back up to %s: %w", at, err)
	}
	return result, nil
}

func (u *update) result(rules *retention.Rules, before *manifest) Refreshed {
	result := Refreshed{Dates: len(u.old.Days), Repaired: []string{}}
	result.Info, _ = newInfo(rules, &u.record, stateOf(rules, &u.record.Summary), nil)
	had := map[string]bool{}
	for _, f := range before.files() {
		if had[f.Name] = true; u.damaged[f.Name] && !u.old.Summary.Frozen {
			result.Repaired = append(result.Repaired, f.Name)
		}
	}
	for _, f := range u.old.files() {
		result.Bytes += f.Size
	}
	for i := range u.old.Days {
		if !had[u.old.Days[i].Name] {
			result.DatesWritten++
		}
	}
	return result
}

// adopt puts a place on record before any personal data goes there.
func adopt(ctx context.Context, db *pg.DB, at place.Place, recipients []string) (*update, error) {
	known, err := db.Backups(ctx)
	if err != nil {
		return nil, err
	}
	known = slices.DeleteFunc(known, func(b pg.Backup) bool { return b.Place != at.String() })
	m, _, err := readManifest(ctx, at)
	if errors.Is(err, errNoBackup) || errors.Is(err, errLostManifest) && len(known) == 1 {
		m, err = start(ctx, db, at, known, err)
	}
	if err != nil {
		return nil, err
	} else if m.Database != db.ID {
		return nil, fmt.Errorf("it is a backup of database %s, and this is %s; check --data-dir and --database-url", m.Database, db.ID)
	}
	if has, err := db.HasEntry(ctx, m.Sums.Head); err != nil {
		return nil, err
	} else if !has {
		return nil, fmt.Errorf("it %s; it was left as it is: restore it, or name another place", retention.BackupAhead.Describe())
	}
	u := &update{db: db, place: at, old: m, record: pg.Backup{ID: m.ID, Place: at.String(), Recipients: m.Recipients, Summary: m.summary()}}
	var events []ledger.Event
	record := func(kind ledger.Kind) {
		events = append(events, ledger.Event{Kind: kind, About: oplog.Everyone, Place: retention.Backups})
	}
	i := slices.IndexFunc(known, func(b pg.Backup) bool { return b.ID == m.ID })
	if i >= 0 {
		u.record = known[i]
	}
	// A refresh on a schedule would only fill the log.
	switch {
	case i < 0:
		record(ledger.BackupAdded)
	case len(recipients) > 0 && !slices.Equal(recipients, u.record.Recipients):
		record(ledger.BackupRekeyed)
	case pg.OperatorOf(ctx).IsStated():
		record(ledger.BackupRefreshed)
	}
	if len(recipients) > 0 {
		u.record.Recipients = recipients
	}
	if err := at.Create(ctx); err != nil {
		return nil, err
	}
	return u, db.SaveBackup(ctx, &u.record, events...)
}

// start writes the manifest of an empty backup. In a place that has lost its
// manifest, that gives up files which no restore could use.
func start(ctx context.Context, db *pg.DB, at place.Place, known []pg.Backup, found error) (*manifest, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	m := &manifest{Format: format, ID: rand.Text()[:12], Database: db.ID, Summary: retention.BackupSummary{LastErasure: rules.LastErasure()}}
	// A backup that is made again where an encrypted one was must not lie in the clear.
	for _, earlier := range known {
		if len(earlier.Recipients) > 0 {
			m.Recipients = earlier.Recipients
		}
	}
	files, err := at.List(ctx)
	switch {
	case err != nil:
		return nil, err
	case errors.Is(found, errLostManifest):
		m.ID = known[0].ID
	case slices.ContainsFunc(files, func(f place.File) bool { return !f.Unfinished }):
		return nil, errors.New("it holds files and crumbs did not make it; name a new or empty folder")
	}
	if err := at.Create(ctx); err != nil {
		return nil, err
	}
	return m, m.write(ctx, at)
}

// withLock does the work under the backups' lock. A command that changes the rules meanwhile does
// not wait for that lock, so withLock then writes its change to the backups.
func withLock(ctx context.Context, db *pg.DB, wait time.Duration, work func() error) error {
	for {
		before, err := db.Rules(ctx)
		if err == nil {
			err = db.WithBackupLock(ctx, wait, work)
		}
		if err != nil {
			return err
		}
		after, err := db.Rules(ctx)
		if err != nil || after.Generation == before.Generation {
			return err
		}
		work = func() error { return updateAll(ctx, db, (*update).saveRules) }
	}
}

// updateAll changes each backup that this host can reach, whatever goes wrong with one of them.
func updateAll(ctx context.Context, db *pg.DB, work func(*update, context.Context) error) error {
	known, failure := db.Backups(ctx)
	for _, record := range known {
		found, err := reach(ctx, db, &record)
		if err == nil && found.manifest != nil {
			err = (&update{db: db, place: found.place, record: record, old: found.manifest}).run(ctx, work)
		}
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("the backup in %s: %w", record.Place, err))
		}
	}
	return failure
}

func lockAndUpdateAll(ctx context.Context, db *pg.DB, wait time.Duration, work func(*update, context.Context) error) error {
	if known, err := db.Backups(ctx); err != nil || len(known) == 0 {
		return err
	}
	return withLock(ctx, db, wait, func() error { return updateAll(ctx, db, work) })
}

// Purge takes out of each backup that this host can reach whatever has left the database.
func Purge(ctx context.Context, db *pg.DB) error {
	return lockAndUpdateAll(ctx, db, refreshLockWait, (*update).purge)
}

// SaveRules writes the ledger, the rules and the other small tables to each backup
// that this host can reach. After an upgrade, or a change that has altered stored days,
// that takes a whole refresh, which it makes only if the clock can be trusted.
func SaveRules(ctx context.Context, db *pg.DB, clockIsRight bool) error {
	return lockAndUpdateAll(ctx, db, saveRulesWait, func(u *update, ctx context.Context) error {
		if err := u.saveRules(ctx); err != nil || !clockIsRight || u.old.isEmpty() || !u.needsRefresh() {
			return err
		}
		return u.refresh(ctx)
	})
}

// Forgotten is a backup that was dropped or, in a preview, would be.
type Forgotten struct {
	Info
	// Destroyed is false if its files are out of reach, or no longer this database's.
	Destroyed bool `json:"destroyed"`
}

// Forget destroys a backup as far as it can and drops it, or previews that. It is named by its place or its id.
func Forget(ctx context.Context, db *pg.DB, name string, apply bool) (result Forgotten, err error) {
	err = db.WithBackupLock(ctx, refreshLockWait, func() error {
		record, err := find(ctx, db, name)
		if err != nil {
			return err
		}
		rules, err := db.Rules(ctx)
		if err != nil {
			return err
		}
		found, err := reach(ctx, db, &record)
		if err != nil {
			return err
		}
		removals, err := found.removals(ctx, db, rules, &record.Summary)
		if err != nil {
			return err
		}
		var holdings retention.Holdings
		result.Info, holdings = found.describe(ctx, rules, &record, removals)
		if result.Destroyed = found.manifest != nil || errors.Is(found.err, errLostManifest); !apply {
			return nil
		}
		totals := ledger.Totals{Left: result.Days}
		if result.Destroyed {
			if totals, err = (ledger.Totals{Destroyed: result.Days}), destroy(ctx, found.place); err != nil {
				return err
			}
		}
		return db.ForgetBackup(ctx, &record, ledger.Event{
			Kind: ledger.BackupForgotten, About: oplog.Nobody, Place: retention.Backups, Totals: &totals, Overdue: ledger.OverdueOf(holdings.Standing),
			MaybeOverdueSince: holdings.MaybeOverdueSince.UTC(),
		})
	})
	return result, err
}

func find(ctx context.Context, db *pg.DB, name string) (pg.Backup, error) {
	at, unparsed := place.Parse(name)
	known, err := db.Backups(ctx)
	if err = cmp.Or(err, unparsed); err != nil {
		return pg.Backup{}, err
	}
	known = slices.DeleteFunc(known, func(b pg.Backup) bool { return b.ID != name && b.Place != name && b.Place != at.String() })
	switch len(known) {
	case 0:
		return pg.Backup{}, errors.New("the database has no backup with that place or id; `crumbs backup list` gives them")
	case 1:
		return known[0], nil
	}
	return pg.Backup{}, fmt.Errorf("that fits %d backups; `crumbs backup list` gives the place and the id of each, so give the other", len(known))
}

// destroy removes the manifest last, so that a place which was half destroyed is still known.
func destroy(ctx context.Context, at place.Place) error {
	if err := new(manifest).removeUnlisted(ctx, at); err != nil {
		return err
	}
	return at.Remove(ctx, manifestNames...)
}

// RefreshAll refreshes each backup that this host can reach.
func RefreshAll(ctx context.Context, db *pg.DB) error {
	return lockAndUpdateAll(ctx, db, refreshLockWait, (*update).refresh)
}

// SaveLedger is SaveRules for a job that can wait, and needs no refresh.
func SaveLedger(ctx context.Context, db *pg.DB) error {
	return lockAndUpdateAll(ctx, db, refreshLockWait, (*update).saveRules)
}
