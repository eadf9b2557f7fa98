package inbox

import (
	"path/filepath"
	"slices"
	"time"

	"crumbs/model/retention"
)

// TakeAgain chooses the files that were imported at since or later, for a database
// that has lost their days. A failed file may have had good days too.
func (ib *Inbox) TakeAgain(rules *retention.Rules, since time.Time) (*Intake, error) {
	in := ib.newIntake(rules)
	sections, err := ib.sections()
	for i := 0; err == nil && i < len(sections); i++ {
		s := &sections[i]
		if !s.isBatch() {
			continue
		}
		err = ib.load(s, rules)
		for _, u := range s.uploads {
			if !u.record.Read.Before(since) && !u.needsImport() && !u.irregular && !u.hasTemporaryName() {
				u.record = new(*u.record)
				u.record.Days = slices.Clone(u.record.Days)
				in.accept(u)
			}
		}
		*s = section{dir: s.dir} // free the rest, since each upload points to its section
	}
	return in, stepError("read", err)
}

// Encloses reports whether a path is an inbox, or lies in one.
func Encloses(path string) bool { return liesInInbox(filepath.Join(path, "file")) }
