package retention

import (
	"encoding/binary"
	"fmt"
	"slices"

	"crumbs/model/day"
)

// Marks recognize the input that a retracted day came from. Each is a keyed hash
// of one point or zone, and too short for that to be worked out from it.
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
	token, zones := k.DayToken(part.ID), part.Basis.ChosenZones()
	if part.Basis == "" {
		zones = []string{anyZone}
	}
	for _, zone := range zones {
		marks = append(marks, k.mark(token, zone))
	}
	for _, point := range part.Points() {
		marks = append(marks, k.mark(token, fmt.Sprint(point)))
	}
	return marks
}

func (k *Key) mark(dayToken Token, what string) int32 {
	return int32(binary.LittleEndian.Uint32(k.sum("mark", dayToken[:], []byte(what))))
}

// Repeats reports whether a part brings back what was retracted: the same points,
// for the same employee and date, dated in the same zone. Each day's marks must be sorted.
func (r Retracted) Repeats(key *Key, part *day.Part) bool {
	if len(r) == 0 {
		return false
	}
	token := key.DayToken(part.ID)
	marks, retracted := r[token]
	has := func(what string) bool {
		_, found := slices.BinarySearch(marks, key.mark(token, what))
		return found
	}
	if zones := part.Basis.ChosenZones(); !retracted || len(zones) > 0 && !slices.ContainsFunc(zones, has) && !has(anyZone) {
		return false
	}
	known := 0
	for _, point := range part.Points() {
		if has(fmt.Sprint(point)) {
			known++
		}
	}
	// A day never stored the GPX points whose seconds another input had taken.
	return known == part.Len() || !part.FromPhone() && known > part.Len()/2
}
