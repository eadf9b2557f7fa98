package ledger_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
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

func TestAnIntactEntryOfANewerVersionIsNoBreak(t *testing.T) {
	for _, c := range [][2]string{{"teleported", `{}`}, {"purge", `{"moons":2}`}, {"import", `{"tally":{"files":{"melted":1}}}`}} {
		record := ledger.Record{Head: ledger.Head{Seq: 1}, At: time.Unix(1, 0), Kind: c[0], Body: []byte(c[1])}
		record.Hash = sha256.Sum256(fmt.Appendf(nil, "%s\n1\n1000000\n%s\n%s", ledger.Hash{}, c[0], c[1]))
		var chain ledger.Chain
		chain.Follow(record)
		if chain.End(record.Head); len(chain.Breaks) > 0 || !errors.Is(chain.Unknown, ledger.ErrUnknown) {
			t.Errorf("%s: breaks %v, unknown %v", c, chain.Breaks, chain.Unknown)
		}
	}
}
