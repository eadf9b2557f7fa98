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
	encode                func(*day.Row) ([]byte, error)
	escape                func([]byte) []byte
}

const (
	gpxHead = xml.Header + `<gpx version="1.1" creator="crumbs" xmlns="http://www.topografix.com/GPX/1/1">` + "\n"
	gpxTail = "</gpx>\n"
)

// The formats that have every stored point, with those that a day's document leaves out.
var (
	WholeCSV = Format{head: csvHead, encode: func(row *day.Row) ([]byte, error) { return csvLines(row, true) }, escape: redact.Escape}
	WholeGPX = Format{head: gpxHead, tail: gpxTail, encode: wholeGPXTrack, escape: redact.EscapeXML}
)

// ByName holds the formats under the names that users give.
var ByName = map[string]Format{
	"json":    {encode: func(row *day.Row) ([]byte, error) { return append(row.AppendExport(nil), '\n'), nil }, escape: redact.Escape},
	"csv":     {head: csvHead, encode: func(row *day.Row) ([]byte, error) { return csvLines(row, false) }, escape: redact.Escape},
	"gpx":     {head: gpxHead, tail: gpxTail, encode: func(row *day.Row) ([]byte, error) { return gpxTrack(row.ID, row.Points) }, escape: redact.EscapeXML},
	"geojson": {head: `{"type":"FeatureCollection","features":[` + "\n", separator: ",\n", tail: "\n]}\n", encode: func(row *day.Row) ([]byte, error) { return geoJSONFeature(&row.Document) }, escape: redact.Escape},
}

// Writer writes days one at a time, and nothing before the first Write or Close.
type Writer struct {
	format  Format
	out     io.Writer
	started bool
}

// NewWriter starts a series.
func (f Format) NewWriter(out io.Writer) *Writer { return &Writer{format: f, out: out} }

func (w *Writer) Write(row *day.Row) error {
	text, err := w.format.encode(row)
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

func wholeGPXTrack(row *day.Row) ([]byte, error) {
	part, err := row.Part()
	if err != nil {
		return nil, err
	}
	return gpxTrack(row.ID, part.Points())
}

func gpxTrack(id day.ID, points []day.Point) ([]byte, error) {
	track := bytes.NewBufferString("<trk><name>")
	err := xml.EscapeText(track, []byte(id.String()))
	track.WriteString("</name><trkseg>\n")
	for _, p := range points {
		if p.Lon == 180 { // GPX knows this meridian only as -180
			p.Lon = -180
		}
		fmt.Fprintf(track, "<trkpt lat=%q lon=%q><time>%s</time></trkpt>\n", decimal(p.Lat), decimal(p.Lon), timeText(p))
	}
	track.WriteString("</trkseg></trk>\n")
	return track.Bytes(), err
}
