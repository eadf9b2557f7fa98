package day

import (
	"cmp"
	"slices"

	"crumbs/model/outcome"
)

// Part is what one input says about a day, or several inputs merged.
type Part struct {
	ID        ID
	ExpiresAt int64
	Basis     Basis

	fromDevice       bool
	email            string
	created, updated Stamp
	thresholdM       float64
	device, gpx      []Point // each in time order, one a second
}

// Len is the number of the part's points.
func (p *Part) Len() int { return len(p.device) + len(p.gpx) }

// HasPointBy reports whether the part has a point at or before the second.
func (p *Part) HasPointBy(second int64) bool {
	return len(p.device) > 0 && p.device[0].Time <= second || len(p.gpx) > 0 && p.gpx[0].Time <= second
}

// Merge joins parts of one day. Order, grouping and repeats do not matter.
func Merge(parts ...*Part) *Part {
	if len(parts) == 1 {
		return parts[0]
	}
	merged := *parts[0]
	merged.device, merged.gpx = nil, nil
	for _, part := range parts {
		merged.absorbEnvelope(part)
		merged.device = append(merged.device, part.device...)
		merged.gpx = append(merged.gpx, part.gpx...)
	}
	device := oneASecond(merged.device)
	merged.device = device[:min(len(device), MaxPoints)]
	// Device points only ever gain ground, so a GPX point that one of them
	// shuts out can never be shown, and need not be remembered.
	merged.gpx = slices.DeleteFunc(oneASecond(merged.gpx), func(p Point) bool {
		_, taken := findSecond(merged.device, p.Time)
		return taken || len(merged.device) == MaxPoints
	})
	return &merged
}

func (p *Part) absorbEnvelope(other *Part) {
	p.ExpiresAt, p.Basis = min(p.ExpiresAt, other.ExpiresAt), p.Basis.merge(other.Basis)
	switch {
	case other.fromDevice && !p.fromDevice:
		p.fromDevice, p.thresholdM = true, other.thresholdM
		p.created, p.updated, p.email = other.created, other.updated, other.email
	case other.fromDevice == p.fromDevice:
		p.thresholdM = min(p.thresholdM, other.thresholdM)
		if compareStamps(other.created, p.created) < 0 {
			p.created = other.created
		}
		if cmp.Or(compareStamps(other.updated, p.updated), cmp.Compare(other.email, p.email)) > 0 {
			p.updated, p.email = other.updated, other.email
		}
	}
}

// Row builds the day's document in one walk over both kinds of point.
func (p *Part) Row() Row {
	doc := Document{
		ID: p.ID, Email: p.email, Created: p.created, Updated: p.updated,
		ThresholdM: p.thresholdM, ExpiresAt: p.ExpiresAt, Points: p.device,
	}
	if len(p.gpx) == 0 {
		return Row{Document: doc, Basis: p.Basis}
	}
	doc.Points = make([]Point, 0, min(p.Len(), MaxPoints))
	rest := remainder{fromDevice: p.fromDevice}
	device, room := p.device, MaxPoints-len(p.device)
	for _, point := range p.gpx {
		before, _ := findSecond(device, point.Time)
		doc.Points, device = append(doc.Points, device[:before]...), device[before:]
		n := len(doc.Points)
		if room > 0 && (n == 0 || moved(doc.Points[n-1], point, p.thresholdM)) {
			doc.Points, rest.gpxPlaces = append(doc.Points, point), append(rest.gpxPlaces, n)
			room--
		} else {
			rest.hidden = append(rest.hidden, point)
		}
	}
	doc.Points = append(doc.Points, device...)
	if !p.fromDevice {
		doc.Created = Stamp{DT: doc.Points[0].Time, Ver: "gpx", By: "crumbs"}
		doc.Updated = Stamp{DT: doc.Points[len(doc.Points)-1].Time, Ver: "gpx", By: "crumbs"}
	}
	return Row{Document: doc, Basis: p.Basis, Remainder: rest.encode()}
}

// Account says what became of each point of the parts that were merged into
// after. before is what the day showed until then. A point that several parts
// bring is stored by the first and unchanged for the others.
func Account(parts []*Part, before, after []Point) []outcome.Counts {
	present := make([]bool, len(after))
	matchSeconds(before, after, func(p Point, i int, found bool) {
		if found && after[i] == p {
			present[i] = true
		}
	})
	counts := make([]outcome.Counts, len(parts))
	for n, part := range parts {
		count := func(p Point, i int, found bool) {
			switch {
			case found && after[i] != p:
				counts[n][outcome.SameSecond]++
			case found && present[i]:
				counts[n][outcome.Unchanged]++
			case found:
				present[i] = true
				counts[n][outcome.Stored]++
			case len(after) == MaxPoints && (part.fromDevice || i == len(after) || i == 0 || moved(after[i-1], p, part.thresholdM)):
				counts[n][outcome.OverCap]++
			default:
				counts[n][outcome.BelowThreshold]++
			}
		}
		matchSeconds(part.device, after, count)
		matchSeconds(part.gpx, after, count)
	}
	return counts
}

// matchSeconds visits each point with the place that its second has, or would
// have, in among. Both are in time order.
func matchSeconds(points, among []Point, visit func(p Point, place int, found bool)) {
	i := 0
	for _, p := range points {
		for i < len(among) && among[i].Time < p.Time {
			i++
		}
		visit(p, i, i < len(among) && among[i].Time == p.Time)
	}
}
