package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/outcome"
)

// verified is part of what verify prints.
type verified struct{ Rows, LedgerEntries int }

func (b *bench) timeVerify() (t timing, result verified) {
	t = b.timed(b.crumbs("verify", "--json"))
	b.check(json.Unmarshal([]byte(t.stdout), &result))
	return t, result
}

func (b *bench) verify() {
	in := b.phones(b.month())
	first := b.firstImport(in)
	b.emptyDatabase()
	b.run(b.importing(in))
	ours := median(b.repeats, func(int) timing {
		t, result := b.timeVerify()
		b.expectCount("rows verified", result.Rows, in.want.Rows)
		return t
	})
	b.row(fmt.Sprintf("`verify` of %d days", in.want.Rows), ours, within(ours, first, "their import ("+seconds(first.wall)+")", 1))
}

func (b *bench) longLedger() {
	const longer = 10
	b.emptyDatabase()
	var short [2]timing
	for _, length := range []int{b.sized(100_000), longer * b.sized(100_000)} {
		b.lengthenLedger(length)
		verify, result := b.timeVerify()
		b.expectCount("ledger entries verified", result.LedgerEntries, length)
		for i, t := range []timing{verify, b.timed(b.crumbs("report"))} {
			if short[i].wall == 0 {
				short[i] = t
				continue
			}
			b.row(fmt.Sprintf("`%s` with a ledger of %d entries, one run", []string{"verify", "report"}[i], length), t,
				within(t, short[i], "a tenth as many ("+seconds(short[i].wall)+")", longer*noise), fitsMemory(t))
		}
	}
}

// lengthenLedger appends the entries that imports of one file and purges would leave.
func (b *bench) lengthenLedger(length int) {
	var (
		head ledger.Head
		hash string
	)
	b.query("SELECT seq, encode(hash, 'hex') FROM crumbs.ledger_head", &head.Seq, &hash)
	if b.check(head.Hash.UnmarshalText([]byte(hash))); b.err != nil {
		return
	}
	var tally outcome.Tally
	tally.Files[outcome.Imported], tally.Documents[outcome.Merged], tally.Points[outcome.Stored] = 1, 1, 40
	events := []ledger.Event{
		{Kind: ledger.Write, Rows: ledger.Rows{Merged: 1}},
		{Kind: ledger.Import, Tally: &tally},
		{Kind: ledger.Purge, Totals: &ledger.Totals{}},
	}
	path, now := filepath.Join(b.scratch, "ledger.tsv"), time.Now().Truncate(time.Microsecond)
	defer os.Remove(path)
	b.check(writeFile(path, func(w io.Writer) error {
		for head.Seq < int64(length) {
			record, err := head.Next(now, events[int(head.Seq)%len(events)])
			if err != nil {
				return err
			}
			head = record.Head
			fmt.Fprintf(w, "%d\t%s\t%s\t%s\t\\\\x%s\n", record.Seq, now.Format(time.RFC3339Nano), record.Kind, record.Body, record.Hash)
		}
		return nil // writeFile reports a failed write
	}))
	b.run(b.sql(copyFrom("crumbs.ledger (seq, at, kind, body, hash)", path),
		fmt.Sprintf("UPDATE crumbs.ledger_head SET seq = %d, hash = decode('%s', 'hex')", head.Seq, head.Hash)))
}
