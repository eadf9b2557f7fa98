package formats

import (
	"encoding/json"
	"math"

	"crumbs/model/day"
)

type feature[Coordinates, Times any] struct {
	Type       string                 `json:"type"`
	ID         string                 `json:"id"`
	Properties properties[Times]      `json:"properties"`
	Geometry   *geometry[Coordinates] `json:"geometry"`
}

type properties[Times any] struct {
	EmployeeID string   `json:"employeeId"`
	Day        day.Date `json:"day"`
	ExpiresAt  int64    `json:"expiresAt"`
	Times      Times    `json:"coordTimes"` // one for each position, nested as they are
}

type geometry[Coordinates any] struct {
	Type        string      `json:"type"`
	Coordinates Coordinates `json:"coordinates"`
}

// position is a longitude and a latitude.
type position [2]json.Number

func geoJSONFeature(doc *day.Document) ([]byte, error) {
	var (
		lines [][]position
		times [][]string
	)
	for _, line := range cutAtAntimeridian(doc.Points) {
		positions, instants := make([]position, len(line)), make([]string, len(line))
		for i, p := range line {
			positions[i], instants[i] = position{json.Number(decimal(p.Lon)), json.Number(decimal(p.Lat))}, timeText(p)
		}
		lines, times = append(lines, positions), append(times, instants)
	}
	switch {
	case len(lines) == 0:
		return marshalFeature[position](doc, nil, []string{})
	case len(lines) > 1:
		return marshalFeature(doc, &geometry[[][]position]{"MultiLineString", lines}, times)
	case len(lines[0]) == 1:
		return marshalFeature(doc, &geometry[position]{"Point", lines[0][0]}, times[0])
	}
	return marshalFeature(doc, &geometry[[]position]{"LineString", lines[0]}, times[0])
}

func marshalFeature[Coordinates, Times any](doc *day.Document, shape *geometry[Coordinates], times Times) ([]byte, error) {
	return json.Marshal(feature[Coordinates, Times]{
		"Feature", doc.ID.String(), properties[Times]{doc.ID.Employee, doc.ID.Date, doc.ExpiresAt, times}, shape,
	})
}

// cutAtAntimeridian splits a line where it crosses 180°, as RFC 7946 asks, so
// that no map draws it around the world. Both sides get the point of crossing.
func cutAtAntimeridian(points []day.Point) (lines [][]day.Point) {
	var line []day.Point
	for _, p := range points {
		if len(line) == 0 || math.Abs(p.Lon-line[len(line)-1].Lon) <= 180 {
			line = append(line, p)
			continue
		}
		last := line[len(line)-1]
		edge := math.Copysign(180, last.Lon)
		if p.Lon == -edge { // on the meridian, and not across it
			p.Lon = edge
			line = append(line, p)
			continue
		}
		share := (edge - last.Lon) / (p.Lon + 2*edge - last.Lon)
		crossing := day.Point{Time: last.Time + int64(share*float64(p.Time-last.Time)), Lat: last.Lat + share*(p.Lat-last.Lat), Lon: edge}
		if last.Lon != edge {
			line = append(line, crossing)
		}
		if len(line) > 1 {
			lines = append(lines, line)
		}
		crossing.Lon = -edge
		line = []day.Point{crossing, p}
	}
	if len(line) > 0 {
		lines = append(lines, line)
	}
	return lines
}
