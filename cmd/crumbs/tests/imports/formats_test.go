package imports_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"crumbs/cmd/crumbs/clitest"
)

func zipWith(t *testing.T, files map[string]string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range files {
		member, err := w.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = member.Write([]byte(content)) // Close reports a failure
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTrailsInOtherFormatsAreNamedByTheirContent(t *testing.T) {
	t.Parallel()
	const kml = `<?xml version="1.0"?><!-- a > b --><kml xmlns="http://www.opengis.net/kml/2.2"><Document/></kml>`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Time\tLatitude (deg)\tLongitude (deg)\r\n15:00\t41.5\t-93.6\r\n")
	c := clitest.Private(t)
	want := map[string]string{}
	for name, file := range map[string]struct{ content, says string }{
		"kml":         {kml, "KML"},
		"kml.gpx":     {kml, "KML"},
		"a.kmz":       {zipWith(t, map[string]string{"doc.kml": kml}), "KML"},
		"tcx":         {"\ufeff<TrainingCenterDatabase>", "TCX"},
		"fit":         {"\x0e\x10\x11\x08\xae\x01\x00\x00.FIT\x00\x00", "FIT"},
		"nmea":        {"0,N*72\r\n$GNRMC,150000,A,4130.0,N,09336.0,W,0,0,211226,,*0F\r\n$GNGGA,150000,4130.0,N", "NMEA"},
		"csv":         {"Trip report\n\n\"time\",\"lat\",\"lng\"\n1,41.5,-93.6\n", "CSV"},
		"utf16":       {utf16, "CSV"},
		"no-header":   {"15:00;41,50012;-93,60012\n15:01;41,50212;-93,60012\n", "CSV"},
		"geo.json":    {`{"type":"FeatureCollection","features":[]}`, "GeoJSON"},
		"line.json":   {`{"coordinates":[[-93.6,41.5]],"type":"LineString"}`, "GeoJSON"},
		"records":     {`{"locations":[{"latitudeE7":415000000,"longitudeE7":-936000000}]}`, "Google"},
		"owntracks":   {`[{"_type":"location","lat":41.5,"lon":-93.6,"tst":1}]`, "another app"},
		"a.rec":       {"2026-12-21T15:00:00Z\t*\t{\"lat\":41.5,\"lon\":-93.6}\n", "another app"},
		"pairs.json":  {`[[41.50012,-93.60012,1],[41.50212,-93.60012,2]]`, "another app"},
		"a.xml":       {`<trip><p lat="41.5" lon="-93.6"/></trip>`, "another app"},
		"trip.xlsx":   {zipWith(t, map[string]string{"xl/sharedStrings.xml": "<si><t>Latitude</t></si><si><t>Longitude</t></si>"}), "workbook"},
		"late.log":    {strings.Repeat("logger started\n", 900) + "$GPRMC,150000,A,4130.0,N,09336.0,W,0,0,211226,,*0F\n$GPGGA,150000", "NMEA"},
		"late.json":   {`{"notes":"` + strings.Repeat("x", 9000) + `","fixes":[{"lat":41.5,"lon":-93.6}]}`, "another app"},
		"a.rar":       {"Rar!\x1a\x07\x00", "RAR"},
		"roster.csv":  {"employee id,email,time zone\n417,a@example.com,UTC\n", ""},
		"notes.txt":   {"It was a long day, and the lat pulldown is broken. Version 1.2345.\n", ""},
		"config.json": {`{"flat":1,"colon":2}`, ""},
		"staff.xlsx":  {zipWith(t, map[string]string{"xl/sharedStrings.xml": "<si><t>Employee</t></si>"}), ""},
	} {
		c.Write("in/"+name, []byte(file.content))
		if file.says != "" {
			want[name] = file.says
		}
	}
	got := c.Import(3, "in", "--dry-run")
	for _, problem := range got.Problems {
		name := strings.Split(problem.File, "/")[1]
		if says := want[name]; says == "" || problem.Reason != "unsupported-format" || !strings.Contains(problem.Cause, says) {
			t.Errorf("%s: %+v, want %q", name, problem, says)
		}
		delete(want, name)
	}
	if len(want) > 0 || got.Files.Outcomes["passed-over"] != 4 {
		t.Errorf("not named: %v; files: %v", want, got.Files.Outcomes)
	}
}

func TestAnExportIsReadWhateverItsOtherDocumentsHold(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	days, err := os.ReadFile(filepath.Join(c.Dir, c.WriteJSON("days", clitest.Day("E-1", 3, 5))))
	if err != nil {
		t.Fatal(err)
	}
	sites := strings.Repeat(`{"type":"site","lat":41.5,"lon":-93.6,"area":{"type":"FeatureCollection"}}`+"\n", 200)
	if got := c.Import(0, "--dry-run", c.Write("all.json", append([]byte(sites), days...))); got.Documents.Outcomes["stored"] != 1 {
		t.Errorf("%+v", got)
	}
}

func TestImportReadsStandardInput(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	piped, err := os.ReadFile(filepath.Join(c.Dir, c.WriteJSON("piped", clitest.Day("E-1", 3, 5))))
	if err != nil {
		t.Fatal(err)
	}
	command := c.Command("import", "-", c.WriteJSON("named.json", clitest.Day("E-2", 3, 5)))
	command.Stdin = bytes.NewReader(piped)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantEmployees(t, c, "E-1", "E-2")
	c.Expect(1, "import", "-").Says(t, "nothing to import")
}
