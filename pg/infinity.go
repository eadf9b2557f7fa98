package pg

import (
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// crumbs stores no infinite time, but an edit by hand can. It is read as one of
// these, so that it does not fail every query that meets it.
var (
	endOfTime   = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	startOfTime = time.Unix(0, 0).UTC()
)

// finiteTime is a time.Time that infinity can be scanned into.
type finiteTime time.Time

func (t *finiteTime) ScanTimestamptz(v pgtype.Timestamptz) error {
	switch {
	case !v.Valid:
		return errors.New("the time is NULL")
	case v.InfinityModifier == pgtype.Infinity:
		v.Time = endOfTime
	case v.InfinityModifier == pgtype.NegativeInfinity:
		v.Time = startOfTime
	}
	*t = finiteTime(v.Time)
	return nil
}

func (t *finiteTime) ScanDate(v pgtype.Date) error { return t.ScanTimestamptz(pgtype.Timestamptz(v)) }

func (t *finiteTime) ScanTimestamp(v pgtype.Timestamp) error {
	return t.ScanTimestamptz(pgtype.Timestamptz(v))
}

type finiteTimePlan struct{ next pgtype.ScanPlan }

func (p *finiteTimePlan) SetNext(next pgtype.ScanPlan) { p.next = next }

func (p *finiteTimePlan) Scan(src []byte, target any) error {
	return p.next.Scan(src, (*finiteTime)(target.(*time.Time)))
}

func scanInfinity(conn *pgx.Conn) {
	types := conn.TypeMap()
	types.TryWrapScanPlanFuncs = slices.Insert(types.TryWrapScanPlanFuncs, 0, func(target any) (pgtype.WrappedScanPlanNextSetter, any, bool) {
		t, ok := target.(*time.Time)
		return &finiteTimePlan{}, (*finiteTime)(t), ok
	})
}
