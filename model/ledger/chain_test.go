package ledger_test

import (
	"slices"
	"testing"
	"time"

	"crumbs/model/ledger"
)

func TestTheChainShowsEveryKindOfTampering(t *testing.T) {
	var (
		records []ledger.Record
		head    ledger.Head
	)
	for i := range int64(4) {
		record, err := head.Next(time.Unix(1_797_249_600+i, 0), ledger.Event{Kind: ledger.Write, Rows: ledger.Rows{Stored: i + 1}})
		if err != nil {
			t.Fatal(err)
		}
		records, head = append(records, record), record.Head
	}
	forged, _ := head.Next(time.Unix(1_797_249_700, 0), ledger.Event{Kind: ledger.Purge})
	for name, c := range map[string]struct {
		tamper func(r []ledger.Record) []ledger.Record
		want   []ledger.Break
	}{
		"none":    {func(r []ledger.Record) []ledger.Record { return r }, nil},
		"body":    {func(r []ledger.Record) []ledger.Record { r[1].Body = []byte(`{}`); return r }, []ledger.Break{{Seq: 2}}},
		"kind":    {func(r []ledger.Record) []ledger.Record { r[1].Kind = "purge"; return r }, []ledger.Break{{Seq: 2}}},
		"time":    {func(r []ledger.Record) []ledger.Record { r[2].At = r[0].At; return r }, []ledger.Break{{Seq: 3}}},
		"removed": {func(r []ledger.Record) []ledger.Record { return slices.Delete(r, 1, 2) }, []ledger.Break{{Seq: 2, Missing: true}}},
		"cut":     {func(r []ledger.Record) []ledger.Record { return r[:3] }, []ledger.Break{{Seq: 4, Missing: true}}},
		"added":   {func(r []ledger.Record) []ledger.Record { return append(r, forged) }, []ledger.Break{{Seq: 5}}},
	} {
		var chain ledger.Chain
		for _, record := range c.tamper(slices.Clone(records)) {
			chain.Follow(record)
		}
		if chain.End(head); !slices.Equal(chain.Breaks, c.want) {
			t.Errorf("%s: got %v", name, chain.Breaks)
		}
	}
}
