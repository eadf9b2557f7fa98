package roster

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

// The parts of a date. Years are those that an export could be named after, so
// that ids such as 4412 and 2001 are not taken for one.
const (
	year      = `20(1[5-9]|[23]\d)`
	month     = `(0[1-9]|1[0-2])`
	monthDay  = `(0[1-9]|[12]\d|3[01])`
	anyMonth  = `(0?[1-9]|1[0-2])`
	anyDay    = `(0?[1-9]|[12]\d|3[01])`
	ordinal   = anyDay + `(st|nd|rd|th)?`
	gap       = `[-_.,:/ 年月]+`
	maybeGap  = `[-_.,:/ ]*`
	shortYear = `(` + year + `|[23]\d)`
	monthName = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)`
	weekday   = `((mon|tues|wednes|thurs|fri|satur|sun)(day)?|tue|wed|thu|sat)`
	period    = `((w|wk|cw|kw|week)` + maybeGap + `[0-5]?\d|q[1-4]|h[12])`
	dayMonth  = `(` + anyDay + gap + anyMonth + `|` + anyMonth + gap + anyDay + `)`
	namedDay  = `(` + ordinal + maybeGap + monthName + `|` + monthName + maybeGap + ordinal + `)`
	compact   = year + month + monthDay
)

// wholeDates are dates only if they are the whole name.
var wholeDates = []string{
	year + `(` + month + `|` + gap + anyMonth + `月?|` + maybeGap + period + `|` + gap + year + `)?`,
	`(` + anyMonth + gap + `|` + period + maybeGap + `)` + year,
	compact + `(\d{4}|\d{6})?`,
	`(` + monthDay + month + `|` + month + monthDay + `)` + year,
	`(2[4-9]|3[0-5])` + month + monthDay,
	`1[7-9]\d{8}(\d{3})?`, // unix time
	dayMonth + `(` + gap + `[23]\d)?`,
	`[23]\d` + gap + anyMonth + gap + anyDay,
	`(` + weekday + maybeGap + `)?(` + namedDay + `|` + monthName + `)(` + maybeGap + shortYear + `)?`,
	weekday + `|today|yesterday|(wk|kw|week)` + maybeGap + `[0-5]?\d`,
}

// innerDates give a name away wherever they stand, as in export-2026-12-10.
var innerDates = []string{
	`(^|\D)20\d\d` + gap + anyMonth + gap + anyDay + `(\D|$)`,
	`(^|\D)` + dayMonth + gap + `20\d\d(\D|$)`,
	`(^|[-_. ])` + compact + `(\D|$)`,
	`(^|[^a-z])` + monthName + `(` + maybeGap + ordinal + `)?` + maybeGap + year + `(\D|$)`,
	`(^|\D)` + year + maybeGap + monthName + `([^a-z]|$)`,
	`^` + anyDay + gap + `\pL{3,}` + gap + year + `$`, // a month in another language
}

// dateLike is compiled on demand, as that takes a millisecond.
var dateLike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(` + strings.Join(wholeDates, "|") + `)$|.*(` + strings.Join(innerDates, "|") + `))`)
})

var emailLike = regexp.MustCompile(`[@＠]|%40|[-_ (\[]at[-_ )\]]+[\w-]+[._][a-z]{2,}|\.(com|org|net|edu|gov)$`)

// ownersFolder chooses between a file's first folder and the next. Without a
// roster it goes by ids having a digit, where names such as "tracks" have none.
func (r *Roster) ownersFolder(claims Claims) (folder string, sure bool) {
	inside := claims.Inside
	top, below := strings.TrimSpace(claims.Folder), strings.TrimSpace(inside.Subfolder)
	hasDigit := func(name string) bool { return strings.ContainsFunc(name, unicode.IsDigit) }
	switch {
	case below == "", r.find(top) != nil, inside.OnDisk && r != nil:
		return top, true
	// Whoever types the flag vouches for the first folder; nobody does in an inbox.
	case inside.OnDisk && !claims.FolderOptional && !hasDigit(below):
		return top, true
	case r != nil, inside.NamesArchive && !hasDigit(top):
		return below, true
	case dateLike().MatchString(strings.ToLower(below)):
		return top, true
	}
	return top, hasDigit(top) && !inside.NamesArchive
}

// folderOwner gives the employee that a folder is named after, if it claims one.
func (r *Roster) folderOwner(claims Claims) (string, *outcome.Fault) {
	const rename = "name the folder after the employee's id"
	if !claims.FromFolder || claims.Folder == "" && claims.FolderOptional {
		return "", nil
	}
	folder, sure := r.ownersFolder(claims)
	if !sure && claims.Inside.OnDisk {
		return "", noOwner("either the first folder or the one below it could be the employee's",
			"have the employees' folders lie directly in the path given or the inbox, or give a --roster")
	} else if !sure {
		return "", noOwner("either the archive's top folder or the one below it could be the employee's",
			"give a --roster, or unpack the archive and import the folder that holds the employees' folders")
	}
	// The roster settles that an id which looks like a date is an id.
	if person := r.find(folder); person != nil {
		return person.id, nil
	}
	switch err := day.CheckEmployee(folder); {
	case claims.Folder == "":
		return "", noOwner("the file lies in no employee's folder", "move it into a folder named after the employee's id, or import the folder above")
	case emailLike.MatchString(strings.ToLower(folder)):
		return "", noOwner("the folder's name looks like an email address", rename)
	case dateLike().MatchString(strings.ToLower(folder)):
		return "", noOwner("the folder's name looks like a date", rename+"; if it is one, list it in a roster")
	case err != nil:
		return "", noOwner("the folder's name cannot be used, as "+err.Error(), rename)
	case r != nil:
		return "", noOwner("the folder's name is not an employee id in the roster", rename+", or add the id to the roster")
	}
	return folder, nil
}
