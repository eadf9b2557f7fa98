package roster

import (
	"fmt"
	"slices"
	"strings"

	"crumbs/model/staff"
)

// ruleColumn is a column on which a rule depends.
type ruleColumn struct {
	name    string
	present bool
	filled  func(staff.Entry) bool
}

func (r *fileReader) ruleColumns(h *header) []ruleColumn {
	of := func(d detail, filled func(staff.Entry) bool) ruleColumn {
		return ruleColumn{d.name, d.column != nil, filled}
	}
	hasHome := func(e staff.Entry) bool { return e.Home != nil }
	return []ruleColumn{
		{"time zone", h.zones != nil, func(e staff.Entry) bool { return e.Zone != "" }},
		of(r.group, func(e staff.Entry) bool { return e.Group != "" }),
		of(r.start, func(e staff.Entry) bool { return e.Start != 0 }),
		of(r.end, func(e staff.Entry) bool { return e.End != 0 }),
		of(r.latitude, hasHome),
		of(r.longitude, hasHome),
		of(r.formerIDs, func(e staff.Entry) bool { return len(e.FormerIDs) > 0 }),
	}
}

// CheckReplaces refuses a file that lacks a column which the stored roster fills for
// someone in the file. A renamed column would otherwise switch its rule off unasked.
func (f *File) CheckReplaces(stored []staff.Entry) error {
	inFile := staff.NewIndex(f.Entries)
	var lost []string
	for _, column := range f.ruleColumns {
		needsIt := func(e staff.Entry) bool { return column.filled(e) && inFile.Find(e.ID) != nil }
		if !column.present && slices.ContainsFunc(stored, needsIt) {
			lost = append(lost, `"`+column.name+`"`)
		}
	}
	if lost == nil {
		return nil
	}
	return fmt.Errorf("nothing was loaded: the file lacks columns that the stored roster uses: %s; put them back, with empty cells if their values are to go",
		strings.Join(lost, ", "))
}
