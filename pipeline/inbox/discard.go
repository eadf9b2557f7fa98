package inbox

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"crumbs/model/oplog"
	"crumbs/model/retention"
)

// Selection is the uploads that an operator has named.
type Selection struct {
	Files    []FileInfo
	Standing retention.Standing

	inbox   *Inbox
	rules   *retention.Rules
	uploads map[*section][]*upload
}

// Select finds the upload with this path in the inbox. In failed/, the path of a
// folder selects all that lies below it.
func (ib *Inbox) Select(rules *retention.Rules, name string) (*Selection, error) {
	selection := &Selection{inbox: ib, rules: rules, uploads: map[*section][]*upload{}}
	sections, err := ib.sections()
	for _, s := range sections {
		if !s.isWaiting() && !isAtOrBelow(name, s.dir) && !isAtOrBelow(s.dir, name) {
			continue
		}
		err = cmp.Or(err, ib.load(&s, rules))
		for _, u := range s.uploads {
			if slices.ContainsFunc(u.names, func(base string) bool {
				own := path.Join(u.folder(), base)
				return own == name || s.isFailed() && isAtOrBelow(own, name)
			}) {
				selection.uploads[&s] = append(selection.uploads[&s], u)
				selection.Files = append(selection.Files, ib.describe(u, rules))
				selection.Standing.Count(rules, u.record.judge(rules), 1)
			}
		}
	}
	return selection, stepError("read", err)
}

func isAtOrBelow(name, dir string) bool { return strings.HasPrefix(name+"/", dir+"/") }

// Destroy removes the uploads whatever the rules say, and counts those that it could not.
func (d *Selection) Destroy() (left int64, err error) {
	for s, uploads := range d.uploads {
		kept, removeErr := d.inbox.destroy(s, uploads)
		left += int64(len(kept))
		// Records that had lost their file before are for the next sweep to account for.
		s.missing = slices.DeleteFunc(s.missing, func(r *record) bool {
			return !slices.ContainsFunc(uploads, func(u *upload) bool { return u.record == r })
		})
		s.dropMissing(d.rules.Now)
		err = cmp.Or(err, removeErr, d.inbox.save(s))
	}
	return left, stepError("discard files in", err)
}

// About says whose days the uploads hold. One that was not wholly read may hold anyone's.
func (d *Selection) About() oplog.Subject {
	var people []retention.Person
	for _, uploads := range d.uploads {
		for _, u := range uploads {
			if !u.record.AllKnown {
				return oplog.Everyone
			}
			for _, days := range u.record.Days {
				people = append(people, retention.Person(days.Person))
			}
		}
	}
	return oplog.People(people...)
}
