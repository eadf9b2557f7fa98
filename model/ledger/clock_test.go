package ledger_test

import (
	"errors"
	"testing"
	"time"

	"crumbs/model/ledger"
)

func TestWhichClocksAreInDoubt(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Unix(1_800_000_000, 0)
	for name, c := range map[string]struct {
		host, latest, lastJob time.Duration
		purgeDates            int
		private               bool
		want                  ledger.Doubt
	}{
		"an hour off":             {host: time.Hour, latest: time.Hour},
		"ahead of the host":       {host: -61 * time.Minute, want: ledger.Doubt{AheadOfHost: 3660}},
		"behind the host":         {host: 61 * time.Minute, want: ledger.Doubt{AheadOfHost: -3660}},
		"behind the ledger":       {latest: 61 * time.Minute, want: ledger.Doubt{BehindLedger: 3660}},
		"a gap after daily runs":  {lastJob: -31 * day, purgeDates: 5, private: true, want: ledger.Doubt{Gap: 31 * 86400}},
		"a month's outage":        {lastJob: -30 * day, purgeDates: 7, private: true},
		"used now and then":       {lastJob: -400 * day, purgeDates: 4, private: true},
		"two clocks show the gap": {lastJob: -400 * day, purgeDates: 7},
	} {
		clock := ledger.Clock{
			Database: now, Host: now.Add(c.host), Latest: now.Add(c.latest), LastJob: now.Add(c.lastJob), PurgeDates: c.purgeDates, Private: c.private,
		}
		if got := clock.Doubt(); got != c.want || errors.Is(clock.Check(), ledger.ErrClock) != (c.want != ledger.Doubt{}) {
			t.Errorf("%s: got %+v, %v", name, got, clock.Check())
		}
	}
}
