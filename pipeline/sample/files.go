package sample

import (
	"bufio"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"crumbs/importers/cblite"
	"crumbs/model/day"
)

// WritePhone writes docs as a phone's database. dir is a new NAME.cblite2.
func WritePhone(dir string, docs iter.Seq[day.Document]) error { return cblite.Write(dir, docs) }

// WriteJSONLines writes a document a line, each with its _id.
func WriteJSONLines(w io.Writer, docs iter.Seq[day.Document]) error {
	var line []byte
	for doc := range docs {
		line = append(doc.AppendExport(line[:0]), '\n')
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

const (
	gpxHead = `<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="crumbs sample" xmlns="http://www.topografix.com/GPX/1/1">
<trk><name>Invented route</name><trkseg>
`
	gpxTail = "</trkseg></trk>\n</gpx>\n"
)

// WriteGPX writes a track of drives and stops, with a fix for each second from start.
func WriteGPX(w io.Writer, seed uint64, start time.Time, seconds int, zone *time.Location) error {
	van := newVan(rand.New(rand.NewPCG(seed, uint64(start.Unix()))), zone)
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(gpxHead) // a bufio.Writer repeats its first error
	var line []byte
	speed, movesAt := 10.0, 0
	for second := range seconds {
		elevation := 150 + 40*math.Sin(van.east/3000)*math.Cos(van.north/2000)
		line = appendFix(line[:0], van.fix(2), elevation, start.Add(time.Duration(second)*time.Second))
		if _, err := out.Write(line); err != nil {
			return err
		}
		if second < movesAt {
			continue
		}
		speed = min(max(speed+van.between(-1, 1), 4), 22)
		if van.drive(speed) {
			movesAt = second + int(van.between(shortestStop, 2*longestStop))
		}
	}
	_, _ = out.WriteString(gpxTail)
	return out.Flush()
}

func appendFix(b []byte, at position, elevation float64, when time.Time) []byte {
	b = strconv.AppendFloat(append(b, `    <trkpt lat="`...), at.lat, 'f', 7, 64)
	b = strconv.AppendFloat(append(b, `" lon="`...), at.lon, 'f', 7, 64)
	b = strconv.AppendFloat(append(b, `"><ele>`...), elevation, 'f', 1, 64)
	b = when.UTC().AppendFormat(append(b, "</ele><time>"...), time.RFC3339)
	return append(b, "</time></trkpt>\n"...)
}
