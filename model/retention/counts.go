package retention

import (
	"time"

	"crumbs/model/day"
)

// MinPeople is the fewest people that a figure about tracked days may cover.
const MinPeople = 5

// TableCounts counts what the table holds. Each day is in exactly one of Live, Held,
// Awaiting and Overdue.
type TableCounts struct {
	Standing
	Points int64
	Capped int64
	Seal   int64 // the XOR of all rows' seals
	Dates  []DateCounts
}

// Standing counts days or files by where they stand against their expiry.
type Standing struct {
	Live     int64 // not expired
	Held     int64 // expired, kept by a hold
	Awaiting int64 // expired or erased, within the grace period
	Overdue  int64 // expired or erased, past the grace period
	// OverdueSince is when the first of the overdue ones became so.
	OverdueSince time.Time
	// MaybeOverdueSince is set if some that are out of reach may be overdue, depending on whose they are.
	MaybeOverdueSince time.Time
}

// Count adds n days or files that the rules gave this state.
func (s *Standing) Count(r *Rules, state State, n int64) {
	switch {
	case state.Due.IsZero() && state.Expired:
		s.Held += n
	case state.Due.IsZero():
		s.Live += n
	case !r.IsOverdue(state):
		s.Awaiting += n
	default:
		overdueFrom := state.Due.Add(r.Policy.Grace())
		if s.Overdue == 0 || overdueFrom.Before(s.OverdueSince) {
			s.OverdueSince = overdueFrom
		}
		s.Overdue += n
	}
}

// Total is the number counted.
func (s Standing) Total() int64 { return s.Live + s.Held + s.Awaiting + s.Overdue }

// DateCounts counts the rows of one tracked date. Dates without rows have none.
type DateCounts struct {
	Date day.Date
	Days int64
	// People has everyone with a row on the date, or at least MinPeople of them. That is enough to
	// tell whether a figure over several dates covers MinPeople.
	People []Person
}

// FileCounts counts the files in inboxes, imported or not.
type FileCounts struct {
	Standing
	Failed int64 // of the total, those in failed/
}

// ServerInfo says where a server may keep copies that crumbs cannot destroy.
type ServerInfo struct {
	Private             bool `json:"private"` // crumbs runs the server, and clears its WAL and logs too
	MajorVersion        int  `json:"majorVersion"`
	ArchivesWAL         bool `json:"archivesWal"`
	KeepsWAL            bool `json:"keepsWal"` // wal_keep_size is above 0
	RecyclesWAL         bool `json:"recyclesWal"`
	ReplicationSlots    int  `json:"replicationSlots"`
	LogsStatements      bool `json:"logsStatements"` // so that bound values may reach the server's log
	StandbysWithoutSlot int  `json:"standbysWithoutSlot,omitempty"`
	LogsValues          bool `json:"logsValues,omitempty"` // by auto_explain or pgaudit
}
