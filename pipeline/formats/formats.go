// Package formats writes day documents out for other programs.
package formats

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"time"

	"crumbs/model/day"
	"crumbs/model/redact"
)

// Format is one way to write a series of days.
type Format struct {
	head, separator, tail string
	encode                func(*day.Document) ([]byte, error)
	escape                func([]byte) []byte
}

// ByName holds the formats under the names that users give.
var ByName = map[string]Format{
	"json": {encode: func(doc *day.Document) ([]byte, error) { return append(doc.AppendExport(nil), '\n'), nil }, escape: redact.Escape},
	"gpx": {
		head: xml.Header + `<gpx version="1.1" creator="crumbs" xmlns="http://www.topografix.com/GPX/1/1">` + "\n",
		tail: "</gpx>\n", encode: gpxTrack, escape: redact.EscapeXML,
	},
	"geojson": {head: `{"type":"FeatureCollection","features":[` + "\n", separator: ",\n", tail: "\n]}\n", encode: geoJSONFeature, escape: redact.Escape},
}

// Writer writes days one at a time, and nothing before the first Write or Close.
type Writer struct {
	format  Format
	out     io.Writer
	started bool
}

// NewWriter starts a series.
func (f Format) NewWriter(out io.Writer) *Writer { return &Writer{format: f, out: out} }

func (w *Writer) Write(doc *day.Document) error {
	text, err := w.format.encode(doc)
	if err != nil {
		return err
	}
	before := w.format.head
	if w.started {
		before = w.format.separator
	}
	w.started = true
	_, err = w.out.Write(append([]byte(before), w.format.escape(text)...))
	return err
}

// Close ends the series.
func (w *Writer) Close() error {
	rest := w.format.tail
	if !w.started {
		rest = w.format.head + rest
	}
	_, err := io.WriteString(w.out, rest)
	return err
}

func timeText(p day.Point) string { return time.Unix(p.Time, 0).UTC().Format(time.RFC3339) }

// decimal writes no exponent, which GPX does not allow.
func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func gpxTrack(doc *day.Document) ([]byte, error) {
	track := bytes.NewBufferString("<trk><name>")
	err := xml.EscapeText(track, []byte(doc.ID.String()))
	track.WriteString("</name><trkseg>\n")
	for _, p := range doc.Points {
		if p.Lon == 180 { // GPX knows this meridian only as -180
			p.Lon = -180
		}
		fmt.Fprintf(track, "<trkpt lat=%q lon=%q><time>%s</time></trkpt>\n", decimal(p.Lat), decimal(p.Lon), timeText(p))
	}
	track.WriteString("</trkseg></trk>\n")
	return track.Bytes(), err
}
