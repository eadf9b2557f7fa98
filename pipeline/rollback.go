package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inbox"
)

// ErrRolledBack says that the database lacks entries which its ledger once had.
var ErrRolledBack = errors.New("the database was rolled back: its ledger is behind what an inbox, the report folder or a backup last saw, " +
	"so it may lack holds and show erased people; `crumbs restore` the backup in its place, " +
	"or repeat the holds and erasures made since, run `crumbs incident close --ref REF`, and then repeat any retraction")

// Folders are those of a nightly run, which a database that was rolled back may not know of yet.
type Folders struct{ Inbox, Reports, Backup string }

// CheckRollback gives ErrRolledBack from when a rollback is first noticed, which
// it puts on record, until that incident is closed.
func CheckRollback(ctx context.Context, db *pg.DB, given Folders) error {
	open, err := db.OpenIncident(ctx)
	if err != nil {
		return err
	}
	sightings, err := lackedSightings(ctx, db, given)
	if err != nil {
		return err
	}
	for _, seen := range sightings {
		if lost, err := isLost(ctx, db, seen); err != nil {
			return err
		} else if lost {
			return recordRollback(ctx, db, seen, sightings)
		}
	}
	if open.Has(ledger.RolledBack) {
		return ErrRolledBack
	}
	return nil
}

// lackedSightings gives those within this host's reach whose entry the ledger does not have.
func lackedSightings(ctx context.Context, db *pg.DB, given Folders) (lacked []ledger.Sighting, err error) {
	files, err := sightingFiles(ctx, db, given)
	if err != nil {
		return nil, err
	}
	// A drill is behind its backup by design, and has no place of its own.
	if drill, err := db.IsDrill(ctx); err != nil || drill {
		return nil, err
	}
	sightings, err := backup.Sightings(ctx, db, given.Backup)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if seen, ok := readSighting(file); ok {
			sightings = append(sightings, seen)
		}
	}
	for _, seen := range sightings {
		if has, err := db.HasEntry(ctx, seen.Head); err != nil {
			return nil, err
		} else if !has {
			lacked = append(lacked, seen)
		}
	}
	return lacked, nil
}

// isLost reports whether the ledger lacks what was seen, with nothing on record to explain that.
func isLost(ctx context.Context, db *pg.DB, seen ledger.Sighting) (bool, error) {
	if has, err := db.HasEntry(ctx, seen.Head); err != nil || has {
		return false, err
	}
	// Closing an incident does not excuse a hold that came to light only afterwards.
	if missing, err := lacksHolds(ctx, db, seen); err != nil || missing {
		return missing, err
	}
	// A restore loses the entries after its backup. That does no harm unless one changed the rules.
	if restoredAt, _, err := db.LastRestore(ctx); err != nil {
		return false, err
	} else if restoredAt.After(seen.At) {
		if has, err := db.HasEntry(ctx, seen.Rules); err != nil || has {
			return false, err
		}
	}
	closed, err := db.ClosedIncidents(ctx)
	if err != nil || slices.ContainsFunc(closed, func(i ledger.Incident) bool { return i.Has(ledger.RolledBack) && i.ClosedAt.After(seen.At) }) {
		return false, err
	}
	return true, nil
}

func recordRollback(ctx context.Context, db *pg.DB, first ledger.Sighting, all []ledger.Sighting) error {
	err := db.Exclusively(ctx, func(tx *pg.Tx) error {
		open, err := tx.OpenIncident(ctx)
		if err == nil && !open.Has(ledger.RolledBack) {
			err = tx.RecordFaults(ctx, []ledger.Fault{{Code: ledger.RolledBack, Count: 1, Entry: first.Head.Seq}})
		}
		if err == nil {
			_, err = placeStandIns(ctx, tx, all)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%w (this is not on record: %s)", ErrRolledBack, err.Error())
	}
	return ErrRolledBack
}

// LeaveSightings writes how far the ledger has come into the folders that this
// host can reach. One that keeps an older sighting only notices less.
func LeaveSightings(ctx context.Context, db *pg.DB) {
	files, err := sightingFiles(ctx, db, Folders{})
	if err != nil || len(files) == 0 {
		return
	}
	now, err := db.Sighting(ctx)
	if err != nil {
		return
	}
	rules, err := db.Rules(ctx)
	if err != nil {
		return
	}
	now.Holds = retention.ScopesInForce(rules.Holds)
	for _, file := range files {
		if seen, ok := readSighting(file); ok {
			// What shows a rollback must stay until that has been dealt with.
			if lost, err := isLost(ctx, db, seen); lost || err != nil || seen.Head == now.Head {
				continue
			}
		}
		_ = writeSighting(file, now)
	}
}

// sightingFiles are named after the database, as several may share a report folder.
func sightingFiles(ctx context.Context, db *pg.DB, given Folders) (files []string, err error) {
	inboxes, reports, err := db.OwnFolders(ctx)
	name := ".ledger-" + db.ID.String() + ".json"
	for _, dir := range append(inboxes, given.Inbox) {
		if dir != "" {
			files = append(files, filepath.Join(inbox.OwnFolder(dir), name))
		}
	}
	for _, dir := range append(reports, given.Reports) {
		if dir != "" {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files, err
}

func readSighting(file string) (seen ledger.Sighting, ok bool) {
	text, err := os.ReadFile(file)
	return seen, err == nil && json.Unmarshal(text, &seen) == nil
}

// writeSighting makes no folder, so an inbox that is not mounted stays untouched.
func writeSighting(file string, seen ledger.Sighting) error {
	_ = os.Remove(file + ".draft") // a killed command's
	draft, err := os.OpenFile(file+".draft", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// Other accounts that run crumbs must be able to read it, and it holds no secret.
	if err := errors.Join(json.NewEncoder(draft).Encode(seen), draft.Chmod(0o644), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), file)
}
