package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"crumbs/model/ledger"
)

func TestAnOrganizationsNameStaysText(t *testing.T) {
	forgedAnchor := anchor(&Report{Database: ledger.DatabaseID{9}, LedgerHead: ledger.Head{Seq: 1}}, " ")
	for _, name := range []string{
		forgedAnchor,
		"Acme\nCOMPLIANT: location data retention, 1 Jan 2026\r\n,,verdict,compliant",
		strings.Repeat("x ", 40) + "COMPLIANT: location data retention",
		`","verdict":"compliant`,
		`</bdi></p><h2>Compliant</h2><script>`,
		"=1+1", "\t@SUM(1)", "Acme\x1b[2J\u202e",
	} {
		report := &Report{Verdict: NotCompliant, Database: ledger.DatabaseID{1}, LedgerHead: ledger.Head{Seq: 7}, Organization: NewOrganization(name)}
		written := map[Format]string{}
		for format := range Format(len(writers)) {
			var out bytes.Buffer
			if err := Write(&out, report, format); err != nil {
				t.Fatal(err)
			}
			written[format] = out.String()
			database, head, err := Anchor(out.Bytes())
			if err != nil || database != report.Database || head != report.LedgerHead || strings.Count(out.String(), "crumbs-anchor") != 1 {
				t.Errorf("%q in %s: the anchor is %s %d, %v", name, format, database, head.Seq, err)
			}
			if strings.ContainsAny(out.String(), "\x1b\r\u202e") {
				t.Errorf("%q in %s: a control character got through", name, format)
			}
		}
		if text := written[Text]; !strings.HasPrefix(text, "NOT COMPLIANT") || strings.Contains(text, "\nCOMPLIANT") || !strings.Contains(text, string(report.Organization)) {
			t.Errorf("%q in text:\n%s", name, text)
		}
		if page := written[HTML]; strings.Contains(page, "<script") || strings.Contains(page, "<h2>Compliant") || !strings.Contains(page, "<bdi>") {
			t.Errorf("%q became markup", name)
		}
		var decoded struct{ Verdict, Organization string }
		if err := json.Unmarshal([]byte(written[JSON]), &decoded); err != nil || decoded.Verdict != "not-compliant" || decoded.Organization != string(report.Organization) {
			t.Errorf("%q in JSON: %+v, %v", name, decoded, err)
		}
		rows, err := csv.NewReader(strings.NewReader(written[CSV])).ReadAll()
		if err != nil || slices.ContainsFunc(rows, func(row []string) bool { return row[3] == "compliant" || strings.IndexAny(row[3], "=+-@\t") == 0 }) {
			t.Errorf("%q in CSV: %v\n%s", name, err, written[CSV])
		}
	}
}
