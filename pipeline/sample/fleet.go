package sample

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"crumbs/importers/cblite"
	"crumbs/model/day"
	"crumbs/model/zones"
)

const (
	fleetSeed = 1
	fleetDays = 33
)

// Fleet describes what WriteFleet wrote.
type Fleet struct {
	Phones string // folder of .cblite2 databases
	GPX    string // folder with a folder of GPX files for each employee
	Export string // JSON Lines file
	Broken string // the database in Phones that is cut short

	Technicians  int    // without the owner of Broken
	Employee     string // whose yesterday has phone and GPX points, and whose day before is capped
	ExpiringSoon int    // days that expire at expiresSoon
}

// source is the way in which a technician's days arrive.
type source int

const (
	byPhone source = iota
	byExport
	byGPX
)

// technician is one of the fleet, with what is unusual about their days.
type technician struct {
	id, zone string
	source   source
	// featured has a capped day, and a GPX file for a day that the phone has too.
	featured     bool
	expiresEarly bool
	needsRepair  bool
}

var technicians = []technician{
	{id: "DEMO-01", zone: "America/New_York", source: byPhone, featured: true},
	{id: "DEMO-02", zone: "America/New_York", source: byPhone, expiresEarly: true},
	{id: "DEMO-03", zone: "America/New_York", source: byPhone},
	{id: "DEMO-04", zone: "America/Chicago", source: byPhone, expiresEarly: true},
	{id: "DEMO-05", zone: "America/Chicago", source: byPhone},
	{id: "DEMO-06", zone: "America/Chicago", source: byPhone},
	{id: "DEMO-07", zone: "Europe/Berlin", source: byPhone},
	{id: "DEMO-08", zone: "Europe/Berlin", source: byPhone},
	{id: "DEMO-09", zone: "America/New_York", source: byExport, expiresEarly: true},
	{id: "DEMO-10", zone: "Europe/Berlin", source: byExport, needsRepair: true},
	{id: "DEMO-11", zone: "America/Chicago", source: byGPX},
	{id: "DEMO-12", zone: "Europe/Berlin", source: byGPX},
}

// How many days ago each unusual thing happened.
const (
	mergedAge   = 1
	cappedAge   = 2
	repairedAge = 3
	expiringAge = 27
)

// WriteFleet writes the demo's input into dir: the last 33 days of twelve
// technicians, up to now. Days older than 30 have expired, and a few others
// expire at expiresSoon.
func WriteFleet(dir string, now, expiresSoon time.Time) (Fleet, error) {
	phones := filepath.Join(dir, "phones")
	w := fleetWriter{now: now, expiresSoon: expiresSoon, Fleet: Fleet{
		Phones: phones, GPX: filepath.Join(dir, "gpx"), Export: filepath.Join(dir, "export.jsonl"),
		Broken: filepath.Join(phones, "broken.cblite2"), Technicians: len(technicians),
	}}
	for _, t := range technicians {
		if err := w.add(t); err != nil {
			return Fleet{}, fmt.Errorf("write the sample fleet: %w", err)
		}
	}
	err := writeFile(w.Export, func(out io.Writer) error { return WriteJSONLines(out, slices.Values(w.exported)) })
	if err = errors.Join(err, writeBroken(w.Broken)); err != nil {
		return Fleet{}, fmt.Errorf("write the sample fleet: %w", err)
	}
	return w.Fleet, nil
}

type fleetWriter struct {
	Fleet
	now, expiresSoon time.Time
	exported         []day.Document
}

func (w *fleetWriter) add(t technician) error {
	zone, err := zones.Load(t.zone)
	if err != nil {
		return err
	}
	switch t.source {
	case byGPX:
		return w.writeTracks(t, zone, 9*time.Hour, 1, 2, 5, fleetDays-1)
	case byExport:
		w.exported = append(w.exported, w.days(t, zone)...)
		return nil
	}
	if t.featured {
		w.Employee = t.id
		if err := w.writeTracks(t, zone, 18*time.Hour, mergedAge); err != nil {
			return err
		}
	}
	return WritePhone(filepath.Join(w.Phones, t.id+".cblite2"), slices.Values(w.days(t, zone)))
}

func (w *fleetWriter) days(t technician, zone *time.Location) (docs []day.Document) {
	for age := day.Date(fleetDays - 1); age >= 0; age-- {
		id := day.ID{Date: day.DateOf(w.now, zone) - age, Employee: t.id}
		doc := Day(fleetSeed, id, 300+int(xxh3.HashString(id.String())%700), zone)
		switch {
		case t.featured && age == cappedAge:
			doc = Day(fleetSeed, id, day.MaxPoints, zone)
		case t.needsRepair && age == repairedAge:
			doc.Email = "not an address"
		case t.expiresEarly && age == expiringAge:
			doc.ExpiresAt = w.expiresSoon.Unix()
			w.ExpiringSoon++
		}
		if past := slices.IndexFunc(doc.Points, func(p day.Point) bool { return p.Time > w.now.Unix() }); past >= 0 {
			doc = Day(fleetSeed, id, past, zone)
		}
		if len(doc.Points) > 0 {
			docs = append(docs, doc)
		}
	}
	return docs
}

// writeTracks writes two hours of GPX for each of some past days.
func (w *fleetWriter) writeTracks(t technician, zone *time.Location, from time.Duration, ages ...day.Date) error {
	for _, age := range ages {
		date := day.DateOf(w.now, zone) - age
		start := time.Unix(date.Start(zone), 0).Add(from)
		err := writeFile(filepath.Join(w.GPX, t.id, date.String()+".gpx"), func(out io.Writer) error {
			return WriteGPX(out, xxh3.HashString(t.id), start, 2*3600, zone)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeBroken writes a database whose transfer stopped almost at once.
func writeBroken(dir string) error {
	if err := WritePhone(dir, slices.Values([]day.Document{})); err != nil {
		return err
	}
	return os.Truncate(filepath.Join(dir, cblite.FileName), 1000)
}

func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
