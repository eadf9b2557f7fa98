package backup

import (
	"context"
	"errors"
	"slices"
	"time"

	"crumbs/importers/bucket"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup/place"
)

// Info describes a backup to its operator.
type Info struct {
	Place string `json:"place"`
	retention.BackupInfo
}

// reached is what this host finds in a backup's place.
type reached struct {
	place place.Place
	// manifest is nil unless the backup may be changed. Then state says why not.
	manifest *manifest
	state    retention.BackupState
	err      error // of reading the manifest
	damaged  []string
}

func reach(ctx context.Context, db *pg.DB, record *pg.Backup) (found reached, err error) {
	var m *manifest
	if found.place, found.err = place.Parse(record.Place); found.err == nil {
		m, found.damaged, found.err = readManifest(ctx, found.place)
	}
	switch {
	case errors.Is(found.err, errLostManifest), errors.Is(found.err, errNewer):
		found.state = retention.BackupUnreadable
	// Hosts may each have a backup of their own at one path.
	case found.err != nil, m.ID != record.ID, m.Database != db.ID:
		found.state = retention.BackupUnreachable
	default:
		var has bool
		if has, err = db.HasEntry(ctx, m.Sums.Head); has {
			found.manifest = m
		} else {
			found.state = retention.BackupAhead
		}
	}
	return found, err
}

// Survey judges every backup on record, and changes nothing. One that cannot be
// reached is judged by its last refresh.
func Survey(ctx context.Context, db *pg.DB, rules *retention.Rules) (all []Info, holdings retention.Holdings, err error) {
	known, err := db.Backups(ctx)
	all = []Info{}
	for _, record := range known {
		found, err := reach(ctx, db, &record)
		if err != nil {
			return nil, holdings, err
		}
		removals, err := found.removals(ctx, db, rules, &record.Summary)
		if err != nil {
			return nil, holdings, err
		}
		info, _ := found.describe(ctx, rules, &record, removals)
		holdings.CountBackup(rules, &record.Summary, removals)
		all = append(all, info)
	}
	return all, holdings, err
}

// removals gives what stricter rules have made due in a backup since its last refresh.
func (r *reached) removals(ctx context.Context, db *pg.DB, rules *retention.Rules, backup *retention.BackupSummary) ([]retention.Removal, error) {
	removals, err := trimmedSince(ctx, db, backup)
	// A backup that purges reach gets the table's new expiries from the next one.
	if r.manifest == nil {
		removals = append(removals, rules.ShortenedSince(backup)...)
	}
	return removals, err
}

// trimmedSince gives the days that a backup may still have with points that the rules have removed from the table.
func trimmedSince(ctx context.Context, db *pg.DB, backup *retention.BackupSummary) ([]retention.Removal, error) {
	if len(backup.Dates) == 0 {
		return nil, nil
	}
	return db.TrimsSince(ctx, backup.DaysAt)
}

// describe gives the backup's state and days. It puts the manifest's summary into the record, if that is as new.
func (r *reached) describe(ctx context.Context, rules *retention.Rules, record *pg.Backup, removals []retention.Removal) (Info, retention.Holdings) {
	if r.manifest == nil {
		return newInfo(rules, record, r.state, removals)
	}
	state := stateOf(rules, &record.Summary)
	if len(r.damaged) > 0 || !r.hasEveryFile(ctx) {
		state = retention.BackupDamaged
	}
	// The record is written only once replaced files are gone. If it differs, they may still be there.
	if stored := r.manifest.Summary; stored.RulesAt.Equal(record.Summary.RulesAt) && len(r.manifest.Days) == len(record.Summary.Dates) {
		record.Summary = *regrouped(ctx, r.place, r.manifest, rules)
	}
	return newInfo(rules, record, state, removals)
}

func (r *reached) hasEveryFile(ctx context.Context) bool {
	present, _ := r.place.List(ctx) // what it does not list counts as missing
	sizes := map[string]int64{}
	for _, f := range present {
		sizes[f.Name] = f.Size
	}
	return !slices.ContainsFunc(r.manifest.files(), func(f file) bool { return sizes[f.Name] != f.Size })
}

// regrouped gives a backup's summary after a look at the dates that seem overdue,
// since a hold that is newer than their groups may keep them.
func regrouped(ctx context.Context, at place.Place, m *manifest, rules *retention.Rules) *retention.BackupSummary {
	summary := m.summary()
	for i := range summary.Dates {
		if date := &summary.Dates[i]; len(rules.Holds) > 0 && rules.StandingOf(date).Overdue > 0 {
			if labels, err := readLabels(ctx, at, rules, m.Days[i].file); err == nil {
				*date = groupsOf(rules, date.Date, labels)
			}
		}
	}
	return &summary
}

func stateOf(rules *retention.Rules, summary *retention.BackupSummary) retention.BackupState {
	switch {
	case summary.Frozen:
		return retention.BackupFrozen
	case summary.DaysAt.IsZero():
		return retention.BackupEmpty
	case summary.RulesDigest != rules.Digest(), summary.Policy != rules.Policy:
		return retention.BackupBehind
	}
	return retention.BackupOK
}

func newInfo(rules *retention.Rules, record *pg.Backup, state retention.BackupState, removals []retention.Removal) (Info, retention.Holdings) {
	var holdings retention.Holdings
	holdings.CountBackup(rules, &record.Summary, removals)
	return Info{record.Place, retention.BackupInfo{
		ID: record.ID, State: state, Encrypted: record.Summary.Encrypted, RefreshedAt: record.Summary.DaysAt.Truncate(time.Second),
		Days: holdings.Total(), Overdue: holdings.Overdue, InBucket: bucket.IsURL(record.Place),
	}}, holdings
}

// Sightings gives how far the ledger had come for each backup of the database that
// this host can read: those on record, and any in the place given, which may be empty.
func Sightings(ctx context.Context, db *pg.DB, given string) (all []ledger.Sighting, err error) {
	known, err := db.Backups(ctx)
	if given != "" {
		known = append(known, pg.Backup{Place: given})
	}
	for _, record := range known {
		if at, err := place.Parse(record.Place); err == nil {
			if m, _, err := readManifest(ctx, at); err == nil && m.Database == db.ID {
				all = append(all, ledger.Sighting{At: m.Summary.RulesAt, Head: m.Sums.Head, Rules: m.Sums.Rules, Holds: retention.ScopesInForce(m.holds())})
			}
		}
	}
	return all, err
}
