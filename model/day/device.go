package day

import (
	"cmp"
	"slices"
	"time"

	"crumbs/model/outcome"
)

const (
	// MaxDaysAhead is how many dates past today in UTC a stored day can be.
	MaxDaysAhead = 2
	noExpiry     = -1
)

// DeviceResult is what became of one device document: a Part, a PassedOver or a Fault.
type DeviceResult struct {
	Part       *Part
	PassedOver outcome.Reason
	Fault      *outcome.Fault
	// ID is that which the body gives, even of a rejected document. It is zero
	// where the body gives no valid one.
	ID ID
	// Tally counts the repairs, and every point that is not in Part.
	Tally outcome.Tally
	// Emptied is the rule of collection that leaves nothing of Part to store, or outcome.None.
	Emptied outcome.Reason
}

// FromDevice checks and repairs a device document. It takes over export.Points.
// The error is that of s.Zones or s.Terms.
func (s *Settings) FromDevice(export *Export) (DeviceResult, error) {
	total := export.pointCount()
	result := read(export)
	part := result.Part
	if part == nil {
		return result, nil
	}
	if part.ID.Date > DateOf(time.Unix(s.Now, 0), time.UTC)+MaxDaysAhead {
		return refused(part.ID, total, &outcome.Fault{
			Reason: outcome.BadDay, Cause: "day is over two days ahead", Fix: "set the phone's clock right",
		}), nil
	}
	s, err := s.of(part.ID.Employee)
	if err == nil && s.limits.Restrict(part.ID.Date) {
		var badStamp bool
		badStamp, err = s.sieve(part.ID.Employee).siftPhone(part, &result.Tally.Points)
		result.Emptied = s.limits.emptied(part, &result.Tally.Points, badStamp)
	}
	if err != nil {
		return result, err
	}
	first := startOf(part.device)
	if part.ExpiresAt == noExpiry {
		result.Tally.Repairs[outcome.MissingExpiry]++
	} else if part.Basis = s.ownBasis(part, first); part.ID.Date.honours(part.ExpiresAt, s.RetentionDays) {
		return result, nil
	} else {
		result.Tally.Repairs[outcome.LateExpiry]++
	}
	zone, err := s.zoneOf(part.ID.Employee, first)
	if err != nil {
		return result, err
	}
	part.ExpiresAt = part.ID.Date.Expiry(s.RetentionDays, zone)
	part.Basis = cmp.Or(part.Basis, newBasis(s.RetentionDays, "@"+s.zoneWord(part.ID.Employee, zone)))
	return result, nil
}

func (e *Export) pointCount() int64 { return int64(len(e.Points) + e.Malformed) }

func refused(id ID, points int64, fault *outcome.Fault) DeviceResult {
	result := DeviceResult{Fault: fault}
	if id.Date != 0 && CheckEmployee(id.Employee) == nil {
		result.ID = id
	}
	result.Tally.Points[outcome.InRejectedInput] = points
	return result
}

func passedOver(points int64, why outcome.Reason) DeviceResult {
	result := DeviceResult{PassedOver: why}
	result.Tally.Points[why] = points
	return result
}

// read applies every rule that depends on neither the policy nor the time.
func read(export *Export) DeviceResult {
	var e envelope
	total := export.pointCount()
	v, others := e.pick(export.Fields,
		"type", "employeeId", "day", "thresholdM", "audit", "expiresAt", "email", "tracking", "last", "pointCount", "capped")
	kind, employee, date, threshold, audit, expiresAt, email, oddTracking := v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]

	ids, deleted := e.metadata(others)
	if export.ID != "" {
		ids = append(ids, export.ID)
	}
	switch kindText, _ := asText(kind); {
	case deleted:
		return passedOver(total, outcome.Deleted)
	case kindText == "tracking":
	case claimsToBeTracking(export, kind == nil && (employee != nil || len(ids) > 0)):
		e.refuse(outcome.SchemaViolation, `type is missing or not "tracking"`)
	default:
		return passedOver(total, outcome.NotTracking)
	}

	part := &Part{fromDevice: true, ID: e.id(employee, date, ids), thresholdM: e.threshold(threshold), ExpiresAt: noExpiry}
	stamps := e.object("audit", audit, "cr", "up")
	part.created, part.updated = e.stamp("audit.cr", stamps[0]), e.stamp("audit.up", stamps[1])
	if expiresAt != nil {
		part.ExpiresAt = e.seconds("expiresAt", expiresAt)
	}
	if !export.HasTracking || oddTracking != nil {
		e.refuse(outcome.SchemaViolation, "tracking is missing or not an object")
	}
	if e.fault != nil {
		return refused(part.ID, total, e.fault)
	}

	result := DeviceResult{Part: part, ID: part.ID}
	if part.device = repairPoints(export, part.ID.Date, &result.Tally); len(part.device) == 0 && total > 0 {
		return refused(part.ID, total, &outcome.Fault{
			Reason: outcome.NoUsableFix, Cause: "none of its points is well-formed and on its day", Fix: fixInApp,
		})
	}
	if text, ok := asText(email); ok && validEmail(text) {
		part.email = text
	} else if email != nil {
		result.Tally.Repairs[outcome.MalformedEmail]++
	}
	if e.stranger {
		result.Tally.Repairs[outcome.UnknownField]++
	}
	return result
}

// claimsToBeTracking tells a tracking document with a wrong type from another
// kind of document, which may well refer to one.
func claimsToBeTracking(export *Export, namedButUntyped bool) bool {
	ownID := func(field Field) bool {
		text, _ := asText(field.Value)
		return field.Name == "_id" && looksLikeID(text)
	}
	return looksLikeID(export.ID) || slices.ContainsFunc(export.Fields, ownID) ||
		namedButUntyped && export.HasTracking
}

func repairPoints(export *Export, date Date, tally *outcome.Tally) []Point {
	dropped := &tally.Points
	dropped[outcome.MalformedPoint] = int64(export.Malformed)
	kept := export.Points[:0]
	for _, p := range export.Points {
		switch {
		case !p.inRange():
			dropped[outcome.MalformedPoint]++
		case !date.couldHold(p.Time):
			dropped[outcome.OffDay]++
		default:
			kept = append(kept, p.withoutNegativeZero())
		}
	}
	distinct := oneASecond(kept)
	dropped[outcome.DoubledPoint] = int64(len(kept) - len(distinct))
	if len(distinct) > MaxPoints {
		dropped[outcome.OverCap] = int64(len(distinct) - MaxPoints)
		distinct = slices.Clone(distinct[:MaxPoints])
	}
	for reason := range dropped.All() {
		tally.Repairs[reason]++
	}
	return distinct
}
