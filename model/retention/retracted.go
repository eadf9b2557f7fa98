package retention

import (
	"encoding/binary"
	"fmt"
	"slices"

	"crumbs/model/day"
)

// Marks let an import recognize the input of a retracted day. Each is a keyed hash of one
// point or of the day's start, and is too short to give the point away.
type Marks []int32

// Retracted has the marks of each retracted day, under Key.DayToken.
type Retracted map[Token]Marks

const anyZone = "*"

// DayToken stands for one employee's day.
func (k *Key) DayToken(id day.ID) Token {
	return k.Token([]byte("day"), []byte(id.Date.String()), []byte(day.Fold(id.Employee)))
}

// MarksOf gives the marks of a part that is being retracted.
func (k *Key) MarksOf(part *day.Part) (marks Marks) {
	token := k.DayToken(part.ID)
	starts, given := part.Basis.ChosenStarts(part.ID.Date)
	// The zone of a trail's own position was not the mistake, so no other zone corrects it.
	if !given {
		marks = append(marks, k.mark(token, anyZone))
	}
	for _, start := range starts {
		marks = append(marks, k.mark(token, fmt.Sprint(start)))
	}
	for _, point := range part.Points() {
		marks = append(marks, k.mark(token, fmt.Sprint(point)))
	}
	return marks
}

func (k *Key) mark(dayToken Token, what string) int32 {
	return int32(binary.LittleEndian.Uint32(k.sum("mark", dayToken[:], []byte(what))))
}

// Sift keeps a part from bringing back what was retracted: the same points, for the same
// employee and date, unless a zone was given and has been corrected to one with another
// offset. Each day's marks must be sorted.
//
// The part may have other points too, since it has grown or the rules of collection have
// changed. A GPX file's owner is then in doubt for all of them, so the whole part is
// refused. A phone's document names its owner, and loses only the retracted points.
func (r Retracted) Sift(key *Key, part *day.Part) (removed int, refused bool) {
	if len(r) == 0 {
		return 0, false
	}
	token := key.DayToken(part.ID)
	marks, retracted := r[token]
	has := func(what string) bool {
		_, found := slices.BinarySearch(marks, key.mark(token, what))
		return found
	}
	if !retracted {
		return 0, false
	}
	starts, _ := part.Basis.ChosenStarts(part.ID.Date)
	if len(starts) > 0 && !has(anyZone) && !slices.ContainsFunc(starts, func(start int64) bool { return has(fmt.Sprint(start)) }) {
		return 0, false
	}
	wasRetracted := func(point day.Point) bool { return has(fmt.Sprint(point)) }
	known := 0
	for _, point := range part.Points() {
		if wasRetracted(point) {
			known++
		}
	}
	// Marks are short, so among thousands one or two may match by chance.
	byChance := known <= 2 && known < part.Len() && len(marks)*part.Len() > 10_000
	switch {
	case known == 0, byChance:
		return 0, false
	case known == part.Len(), !part.FromPhone():
		return 0, true
	}
	part.RemovePhonePoints(wasRetracted)
	return known, false
}
