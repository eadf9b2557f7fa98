package source

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crumbs/importers/cblite"
	"crumbs/importers/jsondoc"
	"crumbs/model/outcome"
)

// Trails in formats that crumbs does not read are recognized so that they can be
// named. One that was passed over would be lost without a word.

// otherTrail is the row of a format that GPSBabel reads with those options.
func otherTrail(name, options string, matches func([]byte) bool, exts ...string) *Format {
	return &Format{Name: name, exts: exts, matches: matches, mayBe: notEmpty, refusal: unsupported(name, convertWith(options))}
}

func convertWith(options string) string {
	return "convert it with `gpsbabel " + options + " -o gpx -F OUT.gpx`, and import that"
}

func unsupported(what, fix string) *outcome.Fault {
	return &outcome.Fault{Reason: outcome.UnsupportedFormat, Cause: "it is " + what + ", which crumbs does not read", Fix: fix}
}

const (
	pointsToTrack = " -x transform,trk=wpt,del"
	fixExportGPX  = "export the trail as GPX from the app that recorded it"
)

var (
	fixFromCSV = "save its points as CSV with the columns lat, lon, utc_d (date) and utc_t (time), " + convertWith("-t -i unicsv -f FILE")

	faultGeoJSON = unsupported("GeoJSON", fixExportGPX+"; or, if it has points with a time property, "+
		"run `ogr2ogr -f GPX -nln waypoints -select time POINTS.gpx FILE`, "+convertWith("-i gpx -f POINTS.gpx"+pointsToTrack))
	faultNMEA = unsupported("NMEA", convertWith("-t -i nmea -f FILE")+"; if that finds no points, as when the fixes are undated or "+
		"marked invalid, use `-i nmea,ignore_fix,date=YYYYMMDD` with the UTC date of the first")
	faultTimeline   = unsupported("a Google location history", fixFromCSV)
	faultCSV        = unsupported("a CSV file of positions", fixFromCSV)
	faultWorkbook   = unsupported("a workbook of positions", fixFromCSV)
	faultAppData    = unsupported("another app's export of positions", fixExportGPX+", or "+fixFromCSV)
	faultDaysInText = unsupported("text with days or pieces of days in it",
		"save just the documents as JSON, with no headers or columns around them; join the parts of a split file first")
)

// finds looks for a pattern in a text's first bytes. It is compiled on demand,
// to keep the program's start quick.
func finds(pattern string) func(head []byte) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(head []byte) bool {
		text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head) // a character cut in two at the end is no matter
		return compiled().Match(text)
	}
}

func hasRoot(element string) func([]byte) bool {
	return finds(`(?s)^\s*(<\?.*?\?>\s*|<!--.*?-->\s*|<![^>]*>\s*)*<(\w+:)?` + element + `[\s>]`)
}

// unlessOurs spares the app's own exports the search, and keeps them from being
// taken for something else.
func unlessOurs(matches func([]byte) bool) func([]byte) bool {
	return func(head []byte) bool { return !isOurs(head) && matches(head) }
}

func isOurs(head []byte) bool {
	return slices.ContainsFunc([]string{`"track:`, `"tracking":{`, `"tracking": {`, `"_rev"`}, func(mark string) bool {
		return bytes.Contains(head, []byte(mark))
	})
}

func isFIT(head []byte) bool { return len(head) >= 12 && string(head[8:12]) == ".FIT" }

const (
	degrees   = `-?\d{1,3}[.,]\d{4,}`
	latitude  = `(lat|latitude|breitengrad|latitud(ine)?)`
	longitude = `(lon|lng|long|longitude|l(ä|ae|.)ngengrad|longitud(ine)?)`
)

var (
	isKML      = hasRoot("kml")
	isTCX      = hasRoot("TrainingCenterDatabase")
	isNMEA     = finds(`\$(G[A-Z]|BD)(RMC|GGA|GLL|GNS|GSA|GSV),[\d,AM][^\n]*\n[^\n]*\$[A-Z]{5}|^\$(G[A-Z]|BD)[A-Z]{3},`)
	isGeoJSON  = unlessOurs(finds(`^[\s\x1e]*\{[^{}]*"type"\s*:\s*"FeatureCollection"|^[\s\x1e]*\{\s*"(type"\s*:\s*"Feature"|features"\s*:\s*\[)`))
	isTimeline = unlessOurs(finds(`^\s*[\[{](?s:.*)"(latitudeE7|semanticSegments|timelineObjects|timelinePath|placeLocation)"`))

	// The start of a day's points, or two from the middle, in any quoting.
	hasDayPoints   = finds(`tracking[\\"']+\s*:\s*\{\s*[\\"']+\d{10}[\\"']|(\d{10}[\\"']+\s*:\s*\[\s*` + degrees + `,\s*` + degrees + `\s*\],[\s\\"']+){2}`)
	hasGeometry    = finds(`"coordinates"\s*:\s*\[[\s\[]*-?\d`)
	hasLatitude    = finds(`(?i)(\b|_|gps)` + latitude + `(E[67]|_?deg\w*)?["']?\s*[:=>]\s*["']?-?\d`)
	hasLongitude   = finds(`(?i)(\b|_|gps)` + longitude + `(E[67]|_?deg\w*)?["']?\s*[:=>]\s*["']?-?\d`)
	hasPairs       = finds(`(?s)(` + degrees + `[°NS"]*[,;|\s]+"?` + degrees + `.*){2}|geo:` + degrees)
	namesLatitude  = finds(`(?im)(^|[,;|\t>])"? ?(\w+[ _])?` + latitude + `([ _(\[][^,;|\t\n<]{0,20})?"?([,;|\t<]|\r?$)`)
	namesLongitude = finds(`(?im)(^|[,;|\t>])"? ?(\w+[ _])?` + longitude + `([ _(\[][^,;|\t\n<]{0,20})?"?([,;|\t<]|\r?$)`)
	isMarkupOrJSON = finds(`^\s*[<\[{]`)
	isDrawing      = finds(`<svg\b`)
	isBinary       = finds(`\x00`)
)

// positionsIn gives a fault if a file's first bytes look like positions, in
// whatever format. It is a weak sign, for a file in which nothing else was found.
func positionsIn(head []byte) *outcome.Fault {
	switch {
	case !jsondoc.Sniff(head) && !isBinary(head) && hasDayPoints(head):
		return faultDaysInText
	case isOurs(head):
	case cblite.Sniff(head): // the first page lists the columns
		if lower := bytes.ToLower(head); bytes.Contains(lower, []byte("latitude")) && bytes.Contains(lower, []byte("longitude")) {
			return faultAppData
		}
	case isBinary(head):
	case hasGeometry(head):
		return faultGeoJSON
	case hasLatitude(head) && hasLongitude(head), isMarkupOrJSON(head) && hasPairs(head) && !isDrawing(head):
		return faultAppData
	case !isMarkupOrJSON(head) && (namesLatitude(head) && namesLongitude(head) || hasPairs(head)):
		return faultCSV
	}
	return nil
}

// holdsPositions reports whether a zip is a workbook with columns for positions.
func holdsPositions(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(member *zip.File) bool {
		if !slices.Contains([]string{"xl/sharedStrings.xml", "xl/worksheets/sheet1.xml", "content.xml"}, member.Name) {
			return false
		}
		content, err := member.Open()
		if err != nil {
			return false
		}
		defer content.Close()
		head, _ := io.ReadAll(io.LimitReader(content, 4*headBytes)) // what could be read is enough to judge by
		return namesLatitude(head) && namesLongitude(head)
	})
}
