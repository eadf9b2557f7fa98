package ledger

import (
	"maps"
	"slices"

	"crumbs/model/oplog"
)

// LogJoin matches the entries of a ledger, as they are read, with the rows of the operator log.
type LogJoin struct {
	purged, excused []int64              // sorted
	unmatched       map[int64]*oplog.Row // by number
}

// NewLogJoin needs the LogPurged and LogExcused entries in advance, because they follow the
// entries that they name.
func NewLogJoin(endings []Entry, rows []oplog.Row) *LogJoin {
	j := &LogJoin{unmatched: make(map[int64]*oplog.Row, len(rows))}
	for i := range endings {
		if endings[i].Kind == LogPurged {
			j.purged = append(j.purged, endings[i].LogEntries...)
		} else {
			j.excused = append(j.excused, endings[i].LogEntries...)
		}
	}
	slices.Sort(j.purged)
	slices.Sort(j.excused)
	for i := range rows {
		j.unmatched[rows[i].Seq] = &rows[i]
	}
	return j
}

// Match gives an entry with its details. It gives false for one that is not in the
// log, or whose details a purge destroyed.
func (j *LogJoin) Match(entry *Entry) (LogEntry, bool) {
	if _, purged := slices.BinarySearch(j.purged, entry.Seq); purged || entry.Logged == nil && !entry.Kind.IsLogged(oplog.Operator{}) {
		return LogEntry{}, false
	}
	_, excused := slices.BinarySearch(j.excused, entry.Seq)
	joined := LogEntry{Entry: *entry, State: LogIntact, Excused: excused}
	switch row := j.unmatched[entry.Seq]; {
	case entry.Logged == nil:
		joined.State = LogUnrecorded
	case row == nil:
		joined.State = LogMissing
	default:
		delete(j.unmatched, entry.Seq)
		// The row's time decides when it is destroyed, so it must agree with the entry's too.
		if joined.Details = row.Details; row.Sum() != *entry.Logged || row.At.Sub(entry.At).Abs() > ClockTolerance {
			joined.State = LogEdited
		}
	}
	return joined, true
}

// Unmatched gives, once every entry was matched, the numbers of the rows that belong to none.
func (j *LogJoin) Unmatched() []int64 { return slices.Sorted(maps.Keys(j.unmatched)) }
