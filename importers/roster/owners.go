package roster

import (
	"cmp"
	"fmt"

	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/staff"
)

// Claims are what the command line and a file's place say about its owner.
type Claims struct {
	Employee   string // a valid id, or ""
	FromFolder bool   // Folder names the owner
	Folder     string // the first folder below the path given; "" if there is none
	Inside     Inside
	// Unattended says that nobody vouches for the folder, so it has to be a known
	// id. A file in no folder may still be owned through the roster.
	Unattended bool
	// Known, if set, gives the id that a name is known to be without the roster, or "".
	Known  func(name string) string
	Stored Stored
}

// Inside is set where a file's Folder has folders below it. People zip a whole
// folder, or name a path one level too high, so the owner's may be the next.
type Inside struct {
	Subfolder    string
	NamesArchive bool // Folder is an archive's top folder, and has its name
	OnDisk       bool // the folders are in no archive, so only the first can name an owner
}

// Track holds the hints at who recorded a track.
type Track struct {
	AuthorEmail, Device string
	OneOfMany           bool // the producer writes one track a device
}

// Owners gives an employee id for each track of one file, or the reason why the
// whole file cannot be filed. All that speaks of a track's owner has to agree.
func (r *Roster) Owners(claims Claims, tracks []Track) ([]string, *outcome.Fault) {
	given, fault := r.givenOwner(claims)
	if fault != nil {
		return nil, fault
	}
	file := countSources(tracks)
	owners := make([]string, len(tracks))
	byAuthor := map[string]string{}
	for i, track := range tracks {
		listed, fault := r.listedOwner(track, file, given.id != "", claims.Stored)
		if fault != nil {
			return nil, fault
		}
		owners[i] = cmp.Or(given.id, listed)
		switch {
		case owners[i] == "":
			return nil, r.unowned(claims, len(tracks))
		case given.id != "" && listed != "" && !claims.Stored.samePerson(given.id, listed):
			return nil, disagree(given.source+" names one employee, but the roster gives a track in the file to another",
				"correct one of them; import a file of several people with --roster alone, outside any employee's folder")
		case track.OneOfMany:
			continue
		}
		// Here a track's name is only a title, which is too little to split a file by.
		author := staff.MatchKey(track.AuthorEmail)
		if earlier, seen := byAuthor[author]; seen && earlier != owners[i] {
			return nil, disagree("the tracks are named after different employees' devices, but the file's producer does not write a track a device",
				"export each device to a file of its own")
		}
		byAuthor[author] = owners[i]
	}
	return owners, nil
}

// claim is an owner that is named from outside the file.
type claim struct{ id, source string }

func (r *Roster) givenOwner(claims Claims) (claim, *outcome.Fault) {
	folder, fault := r.folderOwner(claims)
	if fault != nil || claims.Employee == "" {
		return claim{folder, "the folder"}, fault
	}
	if folder != "" && day.Fold(folder) != day.Fold(claims.Employee) {
		return claim{}, disagree("--employee and the folder name different employees", "use only one of them")
	}
	return claim{cmp.Or(r.spelling(claims.Employee, claims.Stored), claims.Employee), "--employee"}, nil
}

// sourceCounts counts the signs that a file holds more than one person's trail.
type sourceCounts struct{ devices, authors int }

func countSources(tracks []Track) sourceCounts {
	if len(tracks) == 1 {
		return sourceCounts{}
	}
	devices, authors := map[string]bool{}, map[string]bool{}
	for _, track := range tracks {
		if track.OneOfMany {
			devices[staff.MatchKey(track.Device)] = true
		}
		if track.AuthorEmail != "" {
			authors[staff.MatchKey(track.AuthorEmail)] = true
		}
	}
	return sourceCounts{len(devices), len(authors)}
}

// listedOwner gives the employee whom the roster matches to a track, or "" if
// there is none and an owner from outside the file would do.
func (r *Roster) listedOwner(track Track, file sourceCounts, claimed bool, stored Stored) (string, *outcome.Fault) {
	byDevice, fault := r.holder(staff.Device, track.Device, stored)
	byEmail, emailFault := r.holder(staff.Email, track.AuthorEmail, stored)
	if fault = cmp.Or(fault, emailFault); fault != nil {
		return "", fault
	}
	listsDevices := stored.HasDevices || r != nil && len(r.devices) > 0
	// A server's export names as its author whoever asked for it.
	switch fleet := track.OneOfMany && file.devices > 1; {
	case fleet && byDevice == "":
		return "", noOwner(fmt.Sprintf("the file holds the tracks of %d devices, and not all of them are in a roster", file.devices),
			"list every device with its employee in a --roster, or export each device to a file of its own")
	case fleet:
		return byDevice, nil
	case byDevice != "" && byEmail != "" && !stored.samePerson(byDevice, byEmail):
		return "", disagree("the roster gives the file's author email to one employee and its device to another", "correct the roster, or remove the author from the file")
	case byDevice != "":
		return byDevice, nil
	case byEmail != "" && track.OneOfMany && track.Device != "" && listsDevices && !claimed:
		return "", noOwner("the track's device is not in the roster, and the author may only have exported it", "add the device to the roster")
	case byEmail == "" && track.AuthorEmail != "" && file.authors > 1:
		return "", disagree(fmt.Sprintf("the file joins documents by %d authors, and not all of them are in a roster", file.authors),
			"list every author's email in a --roster, or split the file")
	}
	return byEmail, nil
}

func (r *Roster) unowned(claims Claims, tracks int) *outcome.Fault {
	flags := "--employee ID or --employee-from-folder"
	if claims.Unattended { // an inbox has no such flags
		flags = "the file a folder named after the employee's id"
	}
	switch {
	case r == nil && claims.Stored.Find == nil:
		return noOwner("GPX names no employee", "give "+flags+", or a --roster with the author's email or the device's name")
	case tracks > 1:
		return noOwner("the roster has neither the author's email nor the device's name of one of the tracks", "add one of them to the roster, or give "+flags)
	}
	return noOwner("the roster has neither the author's email nor the device's name", "add one of them to the roster, or give "+flags)
}

func noOwner(cause, fix string) *outcome.Fault {
	return &outcome.Fault{Reason: outcome.NoOwner, Cause: cause, Fix: fix}
}

func disagree(cause, fix string) *outcome.Fault {
	return &outcome.Fault{Reason: outcome.OwnersDisagree, Cause: cause, Fix: fix}
}
