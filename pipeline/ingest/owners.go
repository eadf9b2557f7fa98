package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"crumbs/importers/gpx"
	"crumbs/importers/roster"
	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/model/staff"
)

var errOtherEmployee = &outcome.Fault{
	Reason: outcome.OwnersDisagree, Cause: "the document names another employee than --employee does",
	Fix: "import it without --employee, which is for GPX files; if it lies among GPX files, check whose they are",
}

// employees are the ids that a GPX file's owner is compared with.
type employees struct {
	// stored gives the ids that have days, by day.SpellingKey. It asks the
	// database once, and only if the import needs it.
	stored func() (map[string][]string, error)

	mutex    sync.Mutex
	imported map[string][]string // the same for the days of this import
}

func newEmployees(ctx context.Context, from store) *employees {
	return &employees{imported: map[string][]string{}, stored: sync.OnceValues(func() (map[string][]string, error) {
		ids, err := from.EmployeeIDs(ctx)
		byKey := make(map[string][]string, len(ids))
		for _, id := range ids {
			key := day.SpellingKey(id)
			byKey[key] = append(byKey[key], id)
		}
		return byKey, err
	})}
}

// add notes that the import brings days of id.
func (e *employees) add(id string) {
	key := day.SpellingKey(id)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if !slices.Contains(e.imported[key], id) {
		e.imported[key] = append(e.imported[key], id)
	}
}

// importedLike gives the ids of this import so far that have the same day.SpellingKey.
func (e *employees) importedLike(id string) []string {
	key := day.SpellingKey(id)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.imported[key]
}

// owners gives the employee of each track that has a usable fix.
func (r *run) owners(ctx context.Context, entry source.Entry, tracks []gpx.Track, used []bool) ([]string, error) {
	stored, err := r.employees.stored()
	if err != nil {
		return nil, err
	}
	var inUse []roster.Track
	for i, isUsed := range used {
		if isUsed {
			inUse = append(inUse, roster.Track{AuthorEmail: tracks[i].AuthorEmail, Device: tracks[i].Device, OneOfMany: tracks[i].OneOfMany})
		}
	}
	var inDatabase roster.Stored
	if state := r.rules.Roster; state.Entries > 0 {
		inDatabase = roster.Stored{HasDevices: state.HasDevices, Find: func(kind staff.Kind, name string) *staff.Entry {
			entry, failure := r.staff.Find(ctx, kind, name)
			err = cmp.Or(err, failure)
			return entry
		}}
	}
	found, fault := r.Roster.Owners(roster.Claims{
		Stored:   inDatabase,
		Employee: r.Employee, FromFolder: r.FromFolder, Folder: entry.Folder, Unattended: r.Unattended, Inside: entry.Inside,
		Known: func(folder string) string { return r.knownID(folder, stored[day.SpellingKey(folder)]) },
	}, inUse)
	if err != nil {
		return nil, err
	} else if fault != nil {
		return nil, fault
	}
	owners := make([]string, len(used))
	for track, isUsed := range used {
		if !isUsed {
			continue
		}
		owner := found[0]
		owners[track], found = owner, found[1:]
		if err := r.checkSpelling(ctx, owner, slices.Concat(stored[day.SpellingKey(owner)], r.employees.importedLike(owner))); err != nil {
			return nil, err
		}
		r.employees.add(owner)
	}
	return owners, nil
}

// knownID gives the id that a folder names, in the spelling that is stored, or "".
func (r *run) knownID(folder string, stored []string) string {
	same := slices.IndexFunc(stored, func(id string) bool { return day.Fold(id) == day.Fold(folder) })
	switch {
	case slices.Contains(stored, folder):
		return folder
	case same >= 0:
		return stored[same]
	case r.EmployeePattern != nil && r.EmployeePattern.MatchString(folder):
		return folder
	case r.Unattended && len(stored) > 0:
		return folder // checkSpelling rejects it, and names the likely id
	}
	return ""
}

// checkSpelling keeps one person from becoming two, of whom an erasure would find one.
func (r *run) checkSpelling(ctx context.Context, owner string, others []string) error {
	for _, other := range others {
		if !day.NearSpelling(owner, other) {
			continue
		}
		if listed, err := r.listsAll(ctx, owner, other); err != nil {
			return err
		} else if !listed {
			return &outcome.Fault{
				Reason: outcome.OwnersDisagree,
				Cause: fmt.Sprintf("its owner would be %s, but %s has days, and the two ids differ only by leading zeros",
					redact.Printable(owner), redact.Printable(other)),
				Fix: "correct the id in the roster, the folder's name or --employee; if they are two people, list both in the roster",
			}
		}
	}
	return nil
}

// listsAll reports whether each id is in --roster or in the stored roster.
func (r *run) listsAll(ctx context.Context, ids ...string) (bool, error) {
	for _, id := range ids {
		if entry, err := r.staff.Entry(ctx, id); entry == nil && !r.Roster.Lists(id) || err != nil {
			return false, err
		}
	}
	return true, nil
}
