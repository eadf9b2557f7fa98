package roster

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// workbookOf takes each sheet's rows. One that starts with "!" is hidden.
func workbookOf(t *testing.T, sheets ...string) string {
	parts := map[string]string{
		"xl/sharedStrings.xml": `<sst><si><t>Employee ID</t></si><si><r><t>Time</t></r><r><t> zone</t></r><rPh><t>x</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/><numFmt numFmtId="165" formatCode="&quot;E-&quot;000"/></numFmts>
			<cellStyleXfs><xf numFmtId="0"/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
	}
	for i, rows := range sheets {
		state := "visible"
		if strings.HasPrefix(rows, "!") {
			state = "hidden"
		}
		parts["xl/workbook.xml"] += fmt.Sprintf(`<sheet state="%s" r:id="r%d"/>`, state, i)
		parts["xl/_rels/workbook.xml.rels"] += fmt.Sprintf(`<Relationship Id="r%d" Target="worksheets/%[1]d.xml"/>`, i)
		parts[fmt.Sprintf("xl/worksheets/%d.xml", i)] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
	}
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range parts {
		part, err := w.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(part, content)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

const headerRow = `<row r="3"><c r="B3" t="s"><v>0</v></c><c r="D3" t="s"><v>1</v></c></row>`

func TestAWorkbookGivesWhatItsCellsShow(t *testing.T) {
	staff := headerRow + `
		<row r="4"><c r="B4" s="1"><v>417</v></c><c r="D4" t="inlineStr"><is><t>America/Chicago</t></is></c><c r="AA4" t="str"><v>a, note</v></c></row>
		<row r="6"><c r="B6" s="2"><v>7</v></c><c r="D6" t="e"><v>#REF!</v></c></row>
		<row><c/><c><v>1.2345678901E10</v></c></row>`
	got := mustRead(t, workbookOf(t, `<row><c t="str"><v>Read me</v></c></row>`, "!"+headerRow, staff))
	want := mustRead(t, "id,time zone\n00417,America/Chicago\nE-007,\n12345678901,")
	if !bytes.Equal(got.Digest(), want.Digest()) || !bytes.Equal(mustRead(t, got.Text()).Digest(), want.Digest()) {
		t.Errorf("read as:\n%s", got.Text())
	}
}

func TestAWorkbookThatCannotBeUsedNamesTheCause(t *testing.T) {
	for says, sheets := range map[string][]string{
		"two sheets":           {headerRow, headerRow},
		"no header row":        {`<row><c><v>1</v></c></row>`},
		"row 9: a spreadsheet": {headerRow + `<row r="9"><c r="B9"><v>1.23456789012346E+17</v></c></row>`},
		"damaged":              {headerRow + `<row r="99999999"/>`},
		"damaged workbook":     {headerRow + `<row><c t="s"><v>9</v></c></row>`},
		"larger than":          {strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 300)},
	} {
		if _, err := read(strings.NewReader(workbookOf(t, sheets...))); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
