package reports

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"crumbs/model/ledger"
)

func TestNoTextInAReportStandsInForItsAnchor(t *testing.T) {
	honest := &Report{Database: ledger.DatabaseID{1}, LedgerHead: ledger.Head{Seq: 7, Hash: ledger.Hash{2}}}
	other := &Report{Database: ledger.DatabaseID{3}, LedgerHead: ledger.Head{Seq: 9, Hash: ledger.Hash{4}}}
	for format := range Format(len(writers)) {
		var written, quoted bytes.Buffer
		if err := errors.Join(Write(&written, honest, format), Write(&quoted, other, format)); err != nil {
			t.Fatal(err)
		}
		content := written.Bytes()
		end := bytes.LastIndex(content, []byte(honest.LedgerHead.Hash.String())) + len(honest.LedgerHead.Hash.String())
		if rest := string(bytes.Join(bytes.Fields(content[end:]), nil)); !slices.Contains([]string{"", `"}`, `"></body></html>`}, rest) {
			t.Errorf("%s: the anchor must come last, and is followed by %q", format, rest)
		}
		for _, text := range [][]byte{quoted.Bytes(), []byte("crumbs-anchor-v99 "), []byte("crumbs-anchor-v1")} {
			for _, at := range []int{0, len(content) / 2, bytes.LastIndex(content, []byte("crumbs-anchor-v"))} {
				database, head, err := Anchor(slices.Concat(content[:at], text, content[at:]))
				if err != nil || database != honest.Database || head != honest.LedgerHead {
					t.Errorf("%s with %.20q at %d: got %s, %+v, %v", format, text, at, database, head, err)
				}
			}
		}
		if _, _, err := Anchor(bytes.ReplaceAll(content, []byte("anchor-v1"), []byte("anchor-v2"))); !errors.Is(err, ledger.ErrUnknown) {
			t.Errorf("%s with a newer anchor: %v", format, err)
		}
		if !IsReport(content[:min(len(content), 1024)]) || IsReport(append([]byte("Notes on\n"), content...)) {
			t.Errorf("%s: IsReport does not tell a report from a file that quotes one", format)
		}
	}
}
