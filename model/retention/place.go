package retention

import (
	"errors"
	"slices"
)

// Place is a kind of place that holds personal data.
type Place uint8

// The places. The ledger leaves out the zero value, so that is the table.
const (
	Table Place = iota
	Inboxes
	Queue
	TempFiles
	Log
	Phones
	Backups
	Subscribers // of logical replication; crumbs destroys there only by what it sends
	Sources     // folders, buckets and gateways that runs read; crumbs only watches them
	Roster
	ForbiddenPoints // in the table, which the rules of collection have removed or will
	Original        // the database that a drill was restored from
)

var placeCodes = []string{
	Table:           "table",
	Inboxes:         "inboxes",
	Queue:           "backfill-queue",
	Backups:         "backups",
	TempFiles:       "temporary-files",
	Roster:          "roster",
	ForbiddenPoints: "forbidden-points",
	Log:             "operator-log",
	Phones:          "phone-checks",
	Subscribers:     "subscribers",
	Sources:         "sources",
	Original:        "original-database",
}

func (p Place) String() string { return placeCodes[p] }

// MarshalText writes the place's code.
func (p Place) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a place's code.
func (p *Place) UnmarshalText(code []byte) error {
	i := slices.Index(placeCodes, string(code))
	if i < 0 {
		return errors.New("unknown place")
	}
	*p = Place(i)
	return nil
}
