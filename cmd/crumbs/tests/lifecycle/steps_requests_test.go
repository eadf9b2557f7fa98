package lifecycle_test

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"
)

func init() {
	register(
		step{name: "retract", weight: 4, when: func(s *site) bool { return len(s.rows) > 0 }, do: (*site).retractSome},
		step{name: "export a person", weight: 1, do: func(s *site) {
			person := pick(s, people...)
			isTheirs := func(id string) bool { return slices.Contains(s.idsOf(person), id) }
			s.checkPackage(s.someSpelling(person), isTheirs, func(d day) bool { return isTheirs(d.person) })
		}},
		step{name: "export a case", weight: 1, when: func(s *site) bool { return len(s.holdsInForce()) > 0 }, do: func(s *site) {
			ref := pick(s, s.holdsInForce()...).ref
			holds := filter(s.holdsInForce(), func(h *hold) bool { return h.ref == ref })
			s.checkPackage("--case="+ref,
				func(who string) bool {
					return slices.ContainsFunc(holds, func(h *hold) bool { return h.person == "" || h.person == who })
				},
				func(d day) bool { return slices.ContainsFunc(holds, func(h *hold) bool { return h.covers(d) }) })
		}},
	)
}

func (s *site) retractSome() {
	d := pick(s, s.storedDays()...)
	p, gpxOnly := period{d.date - date(pick(s, 0, 2)), d.date + date(pick(s, 0, 2))}, s.oneIn(2)
	args := []string{"retract", s.someSpelling(d.person), "--from", p.from.String(), "--to", p.to.String(), "--yes"}
	if gpxOnly {
		args = append(args, "--gpx-only")
	}
	failedBefore := s.failedFiles()
	s.crumbs([]int{0}, args...)
	moved := filter(s.retract(d.person, p, gpxOnly), func(f *file) bool { return !slices.Contains(failedBefore, f) })
	for _, f := range moved {
		f.ownerInDoubt = f.parts[0].gpx
	}
	s.destroyDue()
	s.checkInbox()
	for _, f := range s.files {
		if failed := slices.Contains(s.failedFiles(), f); failed != (slices.Contains(moved, f) || slices.Contains(failedBefore, f)) {
			s.t.Fatalf("after the retraction, %s is in failed/: %t", f.name, failed)
		}
	}

	// A device sends the same once more.
	if again := s.retracted[d].parts; s.mounted && len(again) > 0 && s.oneIn(2) {
		if it := pick(s, again...); it.gpx {
			s.put(d.person, ".gpx", s.track(d), &file{parts: []part{it}})
		} else {
			s.put("", ".jsonl", s.export(it), &file{parts: []part{it}})
		}
	}
}

// checkPackage wants each covered day that is live or held, and no id of anyone else.
func (s *site) checkPackage(subject string, mayName func(person string) bool, covers func(day) bool) {
	s.crumbs([]int{0}, "export", subject, "--out", "package.zip")
	archive, err := zip.OpenReader(s.path("package.zip"))
	s.must(err)
	defer archive.Close()
	var ids []string
	for _, member := range archive.File {
		content, err := fs.ReadFile(archive, member.Name)
		s.must(err)
		for _, person := range people {
			if !mayName(person) && strings.Contains(member.Name+string(content), strings.TrimPrefix(person, idLetter)) {
				s.t.Fatalf("%s of the package names %s", member.Name, person)
			}
		}
		var data struct {
			Days []struct {
				Document struct {
					ID string `json:"_id"`
				}
			}
		}
		if path.Base(member.Name) == "data.json" {
			s.must(json.Unmarshal(content, &data))
		}
		for _, d := range data.Days {
			ids = append(ids, d.Document.ID)
		}
	}
	s.wantDays("the package", ids, filter(s.storedDays(), func(d day) bool { return covers(d) && !s.reached(s.due(d)) }))
}
