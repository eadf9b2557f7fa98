package clitest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

// Ago is the UTC date so many days before today.
func Ago(days int) day.Date { return day.DateOf(time.Now(), time.UTC) - day.Date(days) }

// Day is a device document in UTC. It is live for an age of 1 to 28 days, and
// expired from 31 on, even if midnight passes during the test.
func Day(employee string, age, points int) day.Document {
	return sample.Day(1, day.ID{Date: Ago(age), Employee: employee}, points, time.UTC)
}

// Write puts a file into the working folder, and gives its name back.
func (c *Crumbs) Write(name string, content []byte) string {
	c.T.Helper()
	path := filepath.Join(c.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		c.T.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		c.T.Fatal(err)
	}
	return name
}

// WriteJSON writes a JSON Lines export.
func (c *Crumbs) WriteJSON(name string, docs ...day.Document) string {
	c.T.Helper()
	var lines bytes.Buffer
	if err := sample.WriteJSONLines(&lines, slices.Values(docs)); err != nil {
		c.T.Fatal(err)
	}
	return c.Write(name, lines.Bytes())
}

// WritePhone writes a .cblite2 folder, in place of any that is there.
func (c *Crumbs) WritePhone(name string, docs ...day.Document) string {
	c.T.Helper()
	path := filepath.Join(c.Dir, name)
	if err := os.RemoveAll(path); err != nil {
		c.T.Fatal(err)
	}
	if err := sample.WritePhone(path, slices.Values(docs)); err != nil {
		c.T.Fatal(err)
	}
	return name
}

// WriteGPX writes one track.
func (c *Crumbs) WriteGPX(name string, points ...day.Point) string {
	c.T.Helper()
	text := []byte(`<gpx version="1.1" creator="test"><trk><trkseg>`)
	for _, p := range points {
		text = fmt.Appendf(text, `<trkpt lat="%v" lon="%v"><time>%s</time></trkpt>`, p.Lat, p.Lon, time.Unix(p.Time, 0).UTC().Format(time.RFC3339))
	}
	return c.Write(name, append(text, `</trkseg></trk></gpx>`...))
}

// Imported is the --json result of an import.
type Imported struct {
	Files, Documents, Points struct {
		Total    int64
		Outcomes map[string]int64
	}
	Repairs  map[string]int64
	Problems []struct {
		File, Document, Reason, Cause, Fix string
		Line                               int
	}
}

// Import runs an import that must exit with the code.
func (c *Crumbs) Import(code int, args ...string) Imported {
	c.T.Helper()
	return JSON[Imported](c, code, append([]string{"import"}, args...)...)
}
