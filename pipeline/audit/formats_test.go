package audit_test

import (
	"bytes"
	"encoding/csv"
	"flag"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"crumbs/model/ledger"
	"crumbs/reports"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var formats = []reports.Format{reports.Text, reports.HTML, reports.JSON, reports.CSV}

func render(t *testing.T, r *reports.Report, format reports.Format) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := reports.Write(&out, r, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// samples are reports of every verdict and size.
func samples(t *testing.T) map[string]*reports.Report {
	t.Helper()
	tampered := inUse().add(at("2026-03-01 04:00"), ledger.Event{Kind: ledger.Destruction, Rows: ledger.Rows{Purged: 1_234_567_890}})
	tampered.Breaks = []ledger.Break{{Seq: 4}}
	tampered.Table.Live = 10
	straggler := fleet{nights: 40}.play()
	straggler.Table.Dates[0].People = people(99, 1)
	return map[string]*reports.Report{
		"week":     straggler.report(t, "2026-02-03", ""),
		"year":     fleet{nights: 370}.play().report(t, "2026-01-01", "2026-12-31"),
		"troubled": fleet{nights: 365, troubled: true}.play().report(t, "2025-12-01", ""),
		"first":    fleet{nights: 1}.play().report(t, "", ""),
		"empty":    created("2026-01-01 01:00").report(t, "", ""),
		"future":   inUse().report(t, "2030-01-01", "2030-12-31"),
		"tampered": tampered.report(t, "", ""),
	}
}

func TestGoldenFiles(t *testing.T) {
	outage := fleet{nights: 80, troubled: true}.play().report(t, "2026-02-17", "2026-02-23")
	for name, r := range map[string]*reports.Report{
		"outage.txt": outage, "outage.json": outage, "outage.csv": outage,
		"first.txt":  fleet{nights: 1}.play().report(t, "2025-12-01", "2026-01-31"),
		"before.txt": inUse().report(t, "2026-02-01", "2026-02-28"),
	} {
		format, _ := reports.FormatOf(name)
		got, path := render(t, r, format), "testdata/"+name
		if *update {
			if err := os.WriteFile(path, got, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs (%v); run the test with -update and review the change", path, err)
		}
	}
}

func TestEveryFormatGivesBackItsAnchor(t *testing.T) {
	for name, r := range samples(t) {
		for _, format := range formats {
			content := render(t, r, format)
			for _, content := range [][]byte{content, bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))} {
				if database, head, err := reports.Anchor(content); err != nil || database != r.Database || head != r.LedgerHead {
					t.Errorf("%s as %s: got %s, %+v, %v", name, format, database, head, err)
				}
			}
		}
	}
}

func TestTextFitsACronMail(t *testing.T) {
	fits := regexp.MustCompile(`^[ -~]{0,78}$`)
	for name, r := range samples(t) {
		for line := range strings.SplitSeq(string(render(t, r, reports.Text)), "\n") {
			if !fits.MatchString(line) {
				t.Errorf("%s: %q is not ASCII of 78 columns at most", name, line)
			}
		}
	}
}

func TestNoCSVCellIsAFormula(t *testing.T) {
	formula := regexp.MustCompile(`^\s*[-=+@]`)
	for name, r := range samples(t) {
		rows, err := csv.NewReader(bytes.NewReader(render(t, r, reports.CSV))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			for _, cell := range row {
				if formula.MatchString(cell) {
					t.Errorf("%s: %q", name, row)
				}
			}
		}
	}
}

func TestAShortenedListKeepsTheHoldThatIsStillInForce(t *testing.T) {
	text := string(render(t, samples(t)["troubled"], reports.Text))
	if !strings.Contains(text, "The 12 most recent of 15.") || !regexp.MustCompile(`\n  3 +one employee .* still in force`).MatchString(text) {
		t.Error(text)
	}
}

func BenchmarkYear(b *testing.B) {
	d := fleet{nights: 365, batches: 160, troubled: true}.play()
	for _, format := range formats {
		b.Run(format.String(), func(b *testing.B) {
			for b.Loop() {
				if err := reports.Write(io.Discard, d.report(b, "2026-01-01", ""), format); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(d.Ledger)), "entries")
		})
	}
}
