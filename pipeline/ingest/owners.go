package ingest

import (
	"cmp"
	"context"
	"slices"

	"crumbs/importers/gpx"
	"crumbs/importers/roster"
	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/staff"
)

var errOtherEmployee = &outcome.Fault{
	Reason: outcome.OwnersDisagree, Cause: "the document names another employee than --employee does",
	Fix: "import it without --employee, which is for GPX files; if it lies among GPX files, check whose they are",
}

// owners gives the employee of each track that has a usable fix.
func (r *run) owners(ctx context.Context, entry source.Entry, tracks []gpx.Track, used []bool) ([]string, error) {
	var (
		err   error
		inUse []roster.Track
	)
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
		Known: func(folder string) string {
			stored, failure := r.stored.withKey(ctx, day.SpellingKey(folder))
			err = cmp.Or(err, failure)
			return r.knownID(folder, stored)
		},
	}, inUse)
	if err != nil {
		return nil, err
	} else if fault != nil {
		return nil, fault
	}
	owners := make([]string, len(used))
	for track, isUsed := range used {
		if isUsed {
			owners[track], found = found[0], found[1:]
		}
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
		return folder // admitOwner rejects it, and names the likely id
	}
	return ""
}
