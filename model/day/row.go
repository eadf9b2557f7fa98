package day

import (
	"encoding/binary"
	"errors"
	"math"
)

const pointBytes = 24

var errBadRemainder = errors.New("its merge state does not fit its document")

// Row is a day as it is stored.
type Row struct {
	Document
	// Remainder is what a later merge needs and the document does not show. It
	// is nil for a day with device points only.
	Remainder []byte
	Basis     Basis
}

// remainder is stored as a byte for fromDevice; then, if that is 1, the number
// of gpxPlaces and each of them, as uint16; then the hidden points.
type remainder struct {
	fromDevice bool
	gpxPlaces  []int   // which of the document's points came from GPX
	hidden     []Point // GPX points that the document leaves out
}

func (r remainder) encode() []byte {
	if !r.fromDevice {
		return appendPoints([]byte{0}, r.hidden)
	}
	b := binary.LittleEndian.AppendUint16([]byte{1}, uint16(len(r.gpxPlaces)))
	for _, place := range r.gpxPlaces {
		b = binary.LittleEndian.AppendUint16(b, uint16(place))
	}
	return appendPoints(b, r.hidden)
}

// Part undoes Part.Row.
func (r *Row) Part() (*Part, error) {
	part := &Part{ID: r.ID, ExpiresAt: r.ExpiresAt, Basis: r.Basis, thresholdM: r.ThresholdM, fromDevice: len(r.Remainder) == 0 || r.Remainder[0] == 1}
	if part.fromDevice {
		part.email, part.created, part.updated = r.Email, r.Created, r.Updated
	}
	if len(r.Remainder) == 0 {
		part.device = r.Points
		return part, nil
	}
	var places []byte
	rest := r.Remainder[1:]
	if part.fromDevice {
		if len(rest) < 2 || len(rest) < 2+2*int(binary.LittleEndian.Uint16(rest)) {
			return nil, errBadRemainder
		}
		end := 2 + 2*int(binary.LittleEndian.Uint16(rest))
		places, rest = rest[2:end], rest[end:]
	}
	for i, point := range r.Points {
		switch {
		case !part.fromDevice:
			part.gpx = append(part.gpx, point)
		case len(places) > 0 && int(binary.LittleEndian.Uint16(places)) == i:
			part.gpx, places = append(part.gpx, point), places[2:]
		default:
			part.device = append(part.device, point)
		}
	}
	for ; len(rest) >= pointBytes; rest = rest[pointBytes:] {
		part.gpx = append(part.gpx, readPoint(rest))
	}
	if len(rest)+len(places) > 0 {
		return nil, errBadRemainder
	}
	part.gpx = oneASecond(part.gpx)
	return part, nil
}

// AppendContent appends bytes that differ whenever two rows differ in anything
// but their Expiry.
func (r *Row) AppendContent(b []byte) []byte {
	for _, text := range []string{r.ID.String(), r.Email, r.Created.Ver, r.Created.By, r.Updated.Ver, r.Updated.By} {
		b = append(append(b, text...), 0)
	}
	for _, n := range []uint64{uint64(r.Created.DT), uint64(r.Updated.DT), math.Float64bits(r.ThresholdM), uint64(len(r.Points))} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return append(appendPoints(b, r.Points), r.Remainder...)
}

func appendPoints(b []byte, points []Point) []byte {
	for _, p := range points {
		b = binary.LittleEndian.AppendUint64(b, uint64(p.Time))
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(p.Lat))
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(p.Lon))
	}
	return b
}

func readPoint(b []byte) Point {
	return Point{
		Time: int64(binary.LittleEndian.Uint64(b)),
		Lat:  math.Float64frombits(binary.LittleEndian.Uint64(b[8:])),
		Lon:  math.Float64frombits(binary.LittleEndian.Uint64(b[16:])),
	}
}
