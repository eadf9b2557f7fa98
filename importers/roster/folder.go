package roster

import (
	"regexp"
	"strings"
	"unicode"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

var (
	// numericDate is what folders are called when the path given is one level too low.
	numericDate = regexp.MustCompile(`^20[23]\d([-_.]?[01]\d([-_.]?[0-3]\d)?)?$|20\d\d[-_.]\d\d?[-_.]\d\d?(\D|$)|^\d\d?[-_.]\d\d?[-_.]20\d\d$`)
	emailLike   = regexp.MustCompile(`[@＠]|%40|[-_ (\[]at[-_ )\]]+[\w-]+[._][a-z]{2,}|\.(com|org|net|edu|gov)$`)
)

// folderOwner gives the employee that a folder is named after, if it claims one.
func (r *Roster) folderOwner(claims Claims) (string, *outcome.Fault) {
	if !claims.FromFolder || claims.Folder == "" && claims.Unattended {
		return "", nil
	}
	if claims.Folder == "" {
		return "", noOwner("the file lies in no employee's folder", "move it into a folder named after the employee's id, or import the folder above")
	}
	top, below := strings.TrimSpace(claims.Folder), strings.TrimSpace(claims.Inside.Subfolder)
	id := r.knownID(top, claims)
	if id == "" && !claims.Inside.OnDisk {
		id = r.knownID(below, claims)
	}
	if id != "" {
		return id, nil
	}
	if claims.Unattended {
		return "", noOwner("the folder's name is not a known employee id",
			"move the file into a folder named after the employee's id; if this is one, add it to the roster or set --employee-pattern to match it")
	}
	return r.vouchedOwner(top, below, claims.Inside)
}

// knownID gives the id that a folder's name is known to be, or "".
func (r *Roster) knownID(folder string, claims Claims) string {
	if id := r.spelling(folder, claims.Stored); id != "" {
		return id
	}
	// Whoever gives both a roster and --employee-from-folder allows only the roster's ids.
	if claims.Known == nil || r != nil && !claims.Unattended || day.CheckEmployee(folder) != nil {
		return ""
	}
	return claims.Known(folder)
}

// vouchedOwner takes the word of someone who typed --employee-from-folder.
func (r *Roster) vouchedOwner(folder, below string, inside Inside) (string, *outcome.Fault) {
	const rename = "name the folder after the employee's id"
	hasDigit := func(name string) bool { return strings.ContainsFunc(name, unicode.IsDigit) }
	switch {
	case below == "":
	case inside.NamesArchive && !hasDigit(folder): // tracks.zip only wraps tracks/
		folder = below
	case r != nil, numericDate.MatchString(below):
	// With tracks/E-1 and tracks/E-2, taking the first folder would merge two people.
	case !hasDigit(folder) && (hasDigit(below) || !inside.OnDisk), inside.NamesArchive:
		return "", noOwner("either the first folder or the one below it could be the employee's",
			"give a --roster, or import the folder that holds the employees' folders, unpacked if it is in an archive")
	}
	switch err := day.CheckEmployee(folder); {
	case emailLike.MatchString(strings.ToLower(folder)):
		return "", noOwner("the folder's name looks like an email address", rename)
	case numericDate.MatchString(folder):
		return "", noOwner("the folder's name looks like a date", rename+"; if it is one, list it in a roster")
	case err != nil:
		return "", noOwner("the folder's name cannot be used, as "+err.Error(), rename)
	case r != nil:
		return "", noOwner("the folder's name is not an employee id in the roster", rename+", or add the id to the roster")
	}
	return folder, nil
}
