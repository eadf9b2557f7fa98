package day

import (
	"slices"
	"strings"

	"crumbs/model/zones"
)

// sieve judges a point in each zone that a part of the day was dated in, since
// the day does not say which part brought it. With no Basis, the position decides.
func (b Basis) sieve(terms *Terms) *sieve {
	s := newSieve(&terms.Limits, terms.Zone, zones.At)
	if terms.Zone != nil || terms.Hours == nil {
		return s
	}
	positionDecides := b == ""
	for _, part := range b.parts() {
		if zone, err := zones.Load(whereOf(part)); err == nil {
			s.clocks = append(s.clocks, wallClock{zone: zone})
		} else {
			positionDecides = true
		}
	}
	if !positionDecides {
		s.at = nil
	}
	return s
}

func whereOf(part string) string { return part[strings.IndexByte(part, '@')+1:] }

// within gives the Basis without any position that the part no longer has. The
// part has points, and the start of them stands in.
func (b Basis) within(p *Part) Basis {
	if b == "" {
		return b
	}
	points, parts := p.device, b.parts()
	if len(points) == 0 {
		points = p.gpx
	}
	for i, part := range parts {
		where := whereOf(part)
		if at, ok := parsePosition(where); ok && !slices.ContainsFunc(p.device, func(q Point) bool { return at == Position{q.Lat, q.Lon} }) {
			parts[i] = strings.TrimSuffix(part, where) + string(startOf(points).appendPosition(nil))
		}
	}
	slices.Sort(parts)
	return newBasis(b.Days(), strings.Join(slices.Compact(parts), " "))
}
