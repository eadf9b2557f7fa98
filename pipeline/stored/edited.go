package stored

import (
	"encoding/binary"
	"fmt"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Every zone's midnight falls on a quarter of an hour.
const quarterHour = 15 * 60

// Hash stands for a row exactly as it is, whatever was done to it.
func Hash(key *retention.Key, row pg.StoredRow) int64 {
	columns := fmt.Appendf(nil, "edited %d %d %d %d %q", row.ExpiresAt.UnixMicro(), row.Seal, row.PointCount, row.CutAt.Unix(), row.Basis)
	token := key.Token(columns, []byte(row.RawID), row.Doc, row.MergeState)
	return int64(binary.LittleEndian.Uint64(token[:]))
}

// SealedExpiry finds the expiry that crumbs wrote for a row, if nothing else in it was edited.
// It tries candidates against the seal: the times in the row, every zone's midnight, and the
// edited time moved by quarters of an hour.
func SealedExpiry(rules *retention.Rules, row pg.StoredRow) (time.Time, bool) {
	opened, _ := Open(&rules.Key, row)
	if opened == nil {
		return time.Time{}, false
	}
	seal, column := rules.Key.Seal(opened), row.ExpiresAt.Unix()
	fits := func(expiry int64) bool {
		return rules.Key.Reseal(seal, row.ID, day.Expiry{At: opened.ExpiresAt, Basis: row.Basis}, day.Expiry{At: expiry, Basis: row.Basis}) == row.Seal
	}
	for _, expiry := range append([]int64{opened.ExpiresAt, column}, row.Basis.OwnExpiries()...) {
		if fits(expiry) {
			return time.Unix(expiry, 0), true
		}
	}
	latest := rules.LatestExpiry(row.ID.Date).Unix()
	for quarter := latest - latest%quarterHour; quarter >= row.ID.Date.EarliestExpiry(0); quarter -= quarterHour {
		if fits(quarter) {
			return time.Unix(quarter, 0), true
		} else if odd := quarter + column%quarterHour; odd != quarter && fits(odd) {
			return time.Unix(odd, 0), true
		}
	}
	return time.Time{}, false
}

// Restore gives the expiry and seal that would make an edited row intact again, if there are
// any. With reseal, which is for a changed key, it trusts any well-formed row and seals it
// anew.
func Restore(rules *retention.Rules, row pg.StoredRow, reseal bool) (restored pg.RowMeta, ok bool) {
	opened, _ := Open(&rules.Key, row)
	if opened == nil || len(opened.Points) != row.PointCount {
		return restored, false
	}
	restored = row.RowMeta
	if reseal {
		restored.ExpiresAt = retention.Earlier(time.Unix(opened.ExpiresAt, 0), rules.LatestExpiry(row.ID.Date))
		opened.ExpiresAt = restored.ExpiresAt.Unix()
		restored.Seal = rules.Key.Seal(opened)
		return restored, true
	}
	restored.ExpiresAt, ok = SealedExpiry(rules, row)
	return restored, ok && (!restored.ExpiresAt.Equal(row.ExpiresAt) || restored.ExpiresAt.Unix() != opened.ExpiresAt)
}
