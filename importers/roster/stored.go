package roster

import (
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/staff"
)

// Stored is the roster in the database, as far as owners depend on it. The zero
// value knows nobody.
type Stored struct {
	Find       func(kind staff.Kind, name string) *staff.Entry
	HasDevices bool
}

func (s Stored) find(kind staff.Kind, name string) *staff.Entry {
	if s.Find == nil {
		return nil
	}
	return s.Find(kind, name)
}

// samePerson is true of a current id and a former one too.
func (s Stored) samePerson(a, b string) bool {
	if day.Fold(a) == day.Fold(b) {
		return true
	}
	entry := s.find(staff.ID, a)
	return entry != nil && entry.Spelling(b) != ""
}

// spelling gives an id as one of the rosters has it, or "".
func (r *Roster) spelling(id string, stored Stored) string {
	if person := r.find(id); person != nil {
		return person.id
	}
	if entry := stored.find(staff.ID, id); entry != nil {
		return entry.Spelling(id)
	}
	return ""
}

// holder gives the employee with an email or a device, or "". A file must not give
// a trail to someone else than the stored roster does, whose rules would then not apply.
func (r *Roster) holder(kind staff.Kind, name string, stored Stored) (string, *outcome.Fault) {
	var id string
	if r != nil && kind == staff.Email {
		id = r.emails[staff.MatchKey(name)].id
	} else if r != nil {
		id = r.devices[staff.MatchKey(name)].id
	}
	switch entry := stored.find(kind, name); {
	case entry == nil:
	case id == "":
		return entry.ID, nil
	case entry.Spelling(id) == "":
		return "", disagree("--roster and the roster in the database give the file's author or device to different employees",
			"correct the file, or store it with `crumbs roster load`")
	}
	return id, nil
}
