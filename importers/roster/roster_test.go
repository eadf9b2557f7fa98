package roster

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `employee id,email,device,time zone
00123,ada@example.com,van-1,America/Chicago
Eb-7,bo@example.com,Käfer 2,
4412,,,UTC
`

func mustRead(t *testing.T, text string) *Roster {
	t.Helper()
	r, err := read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "roster.csv")
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(path, []byte(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if zone := r.Zone("00123"); zone.String() != "America/Chicago" || r.Zone("123") != nil || r.Zone("Eb-7") != nil {
		t.Errorf("00123 is in %v", zone)
	}
	if mustRead(t, "id,tz\nEb-7,Asia/Tokyo").Zone("eB-7") == nil {
		t.Error("letter case hides a zone")
	}
	if none := (*Roster)(nil); none.Zone("00123") != nil || none.Digest() != nil {
		t.Error("no roster knows something")
	}
}

func TestLayoutDoesNotChangeTheMeaning(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sample, ",", "\t"))
	for what, text := range map[string]string{
		"Excel in Europe":  "\ufeffsep=;\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(sample),
		"Unicode text":     wide,
		"a row of totals":  sample + "Total:,3,,\n",
		"old Mac":          strings.ReplaceAll(sample, "\n", "\r"),
		"titles and gaps":  "Employee\n\"Field staff, 2026\",,,\n\n" + strings.ReplaceAll(sample, "\n", "\n,,,\n\n"),
		"padding":          strings.ReplaceAll(sample, ",", "\u00a0 , "),
		"rules":            strings.Replace(sample, "\n", "\n---,---,---,---\n", 1),
		"two pages":        sample + sample,
		"kept zeros":       strings.NewReplacer("00123", `="00123"`, "4412", "'4412").Replace(sample),
		"placeholders":     strings.Replace(sample, "4412,,", "4412,n/a,-", 1),
		"case and accents": strings.NewReplacer("ada@", "Ada@", "Käfer 2", "KA\u0308FER  2", "America/Chicago", "america/CHICAGO").Replace(sample),
		"an HR export": `Employee,TimeZone,Manager Email,E-Mail Address,Notes,Device Name,EMPLOYEE_NO.
"Seven, Bo",,ada@example.com,Bo <bo@example.com>,"two
lines",Käfer 2,Eb-7
Ada "A" One,America/Chicago,,ada@example.com,,,00123
Ada "A" One,,,,,van-1,00123
Cy,UTC,ada@example.com,,,,4412`,
	} {
		if r, err := read(strings.NewReader(text)); err != nil || !bytes.Equal(r.Digest(), mustRead(t, sample).Digest()) {
			t.Errorf("%s: got %+v, %v", what, r, err)
		}
	}
}

func TestEveryFactChangesTheDigest(t *testing.T) {
	for _, change := range [][2]string{{"00123", "123"}, {"Eb-7", "EB-7"}, {"ada@", "al@"}, {"van-1", "van-3"}, {"Chicago", "Denver"}, {"UTC", ""}} {
		if bytes.Equal(mustRead(t, strings.Replace(sample, change[0], change[1], 1)).Digest(), mustRead(t, sample).Digest()) {
			t.Errorf("%v goes unnoticed", change)
		}
	}
}

func TestFaultsNameTheirRowAndCause(t *testing.T) {
	for text, want := range map[string]string{
		sample + "9,,VAN-1,":                        "row 5: the device is already listed for another employee in row 2",
		sample + "\n9,BO@example.com,,":             "row 6: the email is already listed for another employee in row 3",
		sample + "9,,,cy@example.com":               "row 5: unknown time zone",
		sample + "4412,,,Asia/Tokyo":                "row 5: the employee has another time zone in row 4",
		sample + "cy@example.com,,,":                "row 5: the employee id looks like an email",
		sample + ",cy@example.com,,":                "row 5: the employee id is empty",
		sample + "EB-7,,,":                          "row 5: the employee id differs from that in row 3",
		sample + "1.23E+11,,,":                      "row 5: a spreadsheet has rewritten",
		sample + "9,,van, blue,UTC":                 "row 5: the row has more cells",
		sample + "9,,\"van,\n10,,,":                 "row 5: a quotation mark is never closed",
		sample + "9,,K\xe4fer,":                     "row 5: the text is not UTF-8",
		"id,notes,tz\n1,\"a\nb\",UTC\n2,,Nowhere\n": "row 3: unknown time zone",
		"id,Zeitzone\n1,Europe/Berlin":              "row 2: column 2 holds a time zone",
		"Staff No,Employee ID\n1,2":                 "row 1: columns 1 and 2 could both be the employee id",
		"00123,ada@example.com":                     "no header row",
		"":                                          "no header row",
		"employee id\n":                             "no employee",
		strings.Repeat(",", maxLineBytes+1):         "a line is longer",
		"PK\x03\x04":                                "workbook",
		strings.Repeat("\n", maxBytes+1):            "larger than",
	} {
		if _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "@") {
			t.Errorf("%.200q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add("Title\nid;mail;\"a\nb\"\n=\"01\";a@b\n")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := read(strings.NewReader(text))
		if err != nil && strings.Contains(err.Error(), "@") || err == nil && len(r.Digest()) == 0 {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}

func read(src io.Reader) (*Roster, error) {
	text, err := readText(src)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}
