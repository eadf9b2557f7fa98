package inbox

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/model/retention"
)

// FileInfo describes one upload to an operator.
type FileInfo struct {
	Path    string    `json:"path"`
	State   string    `json:"state"` // waiting, failed or done
	Arrived time.Time `json:"arrivedAt"`
	Expires time.Time `json:"expiresAt"`
	// Reasons say why it failed, or why it is still waiting.
	Reasons []string `json:"reasons"`
	// Holds are the numbers of the holds in force that cover it.
	Holds         []int64 `json:"holds"`
	MayHoldAnyone bool    `json:"mayHoldAnyone"`
	Erased        bool    `json:"erased"` // it holds days of an erased person
	Overdue       bool    `json:"overdue"`
}

// List gives the uploads that wait or have failed.
func (ib *Inbox) List(rules *retention.Rules) (files []FileInfo, err error) {
	sections, err := ib.sections()
	for _, s := range sections {
		if s.isWaiting() || s.isFailed() {
			err = cmp.Or(err, ib.load(&s, rules))
			for _, u := range s.uploads {
				files = append(files, ib.describe(u, rules))
			}
		}
	}
	return files, stepError("read", err)
}

// EachUpload describes every upload, with the people and dates that it is known to hold.
func (ib *Inbox) EachUpload(rules *retention.Rules, visit func(FileInfo, map[retention.Person][]day.Date)) error {
	sections, err := ib.sections()
	for _, s := range sections {
		err = cmp.Or(err, ib.load(&s, rules))
		for _, u := range s.uploads {
			dates := map[retention.Person][]day.Date{}
			for _, days := range u.record.Days {
				dates[retention.Person(days.Person)] = days.Dates
			}
			visit(ib.describe(u, rules), dates)
		}
	}
	return stepError("read", err)
}

func (ib *Inbox) describe(u *upload, rules *retention.Rules) FileInfo {
	g := u.record.group(rules)
	state := rules.JudgeFiles(&g)
	file := FileInfo{
		Path: redact.Printable(filepath.Join(ib.Path, u.section.dir, u.name())), State: doneFolder, Reasons: []string{}, Holds: []int64{},
		Arrived: u.record.Arrived.Truncate(time.Second), Expires: g.Expires.Truncate(time.Second),
		MayHoldAnyone: !u.record.AllKnown, Erased: state.Erased, Overdue: rules.IsOverdue(state),
	}
	for _, hold := range rules.Holds {
		if hold.ReleasedAt.IsZero() && slices.Contains(g.Holds, hold.Number) {
			file.Holds = append(file.Holds, hold.Number)
		}
	}
	switch {
	case u.section.isFailed():
		file.State, file.Reasons = failedFolder, append(file.Reasons, ib.causesOf(u)...)
	case u.section.isWaiting() && (u.incomplete || u.hasTemporaryName()):
		file.State, file.Reasons = "waiting", []string{"it has a temporary name, as while it is being uploaded"}
	case u.section.isWaiting():
		file.State, file.Reasons = "waiting", []string{"no run has imported it yet"}
	}
	return file
}

// causesOf gives each cause in a failed upload's note once.
func (ib *Inbox) causesOf(u *upload) (causes []string) {
	name := path.Join(u.section.dir, noteOf(u.name()))
	if info, err := ib.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	note, _ := ib.root.ReadFile(name) // the upload is listed even without its causes
	for line := range strings.Lines(string(note)) {
		cause, ok := strings.CutPrefix(strings.TrimSuffix(line, ".\n"), causePrefix)
		if ok && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return causes
}
