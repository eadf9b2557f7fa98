package lifecycle_test

import (
	"archive/zip"
	"path/filepath"
)

func init() {
	upload := func(name string, weight int, do func(*site)) step {
		return step{name: "upload " + name, weight: weight, when: isMounted, do: do}
	}
	register(
		upload("a phone's export", 5, func(s *site) {
			person := pick(s, people...)
			parts := s.someParts(person)
			s.put("", "-"+person+".jsonl", s.export(parts...), &file{parts: parts})
		}),
		upload("a fleet file", 5, func(s *site) {
			parts := s.someParts(people[s.random.IntN(2):]...)
			s.put("", ".jsonl", s.export(parts...), &file{parts: parts})
		}),
		upload("a compressed file", 3, func(s *site) {
			parts := s.someParts(pick(s, people...), pick(s, people...))
			if s.oneIn(2) {
				s.put("", ".jsonl.gz", s.gzipped(s.export(parts...)), &file{parts: parts})
			} else {
				s.put("", ".zip", s.zipped(zip.Deflate, s.export(parts...)), &file{parts: parts})
			}
		}),
		upload("GPX in its owner's folder", 4, func(s *site) {
			d := s.someDay()
			s.put(d.person, ".gpx", s.track(d), &file{parts: []part{{day: d, gpx: true}}})
		}),
		upload("GPX in a folder that names nobody", 1, func(s *site) {
			d := s.someDay()
			s.put("uploads/"+d.person, ".gpx", s.track(d), &file{hidden: []day{d}})
		}),
		upload("an export that is cut short", 2, func(s *site) {
			parts := append(s.someParts(people[:s.random.IntN(2)]...), part{day: s.someDay(), damaged: true})
			text := s.export(parts...)
			s.put("", ".jsonl", text[:len(text)-20], &file{parts: parts})
		}),
		upload("an export whose start is overwritten", 1, func(s *site) {
			lost, whole := s.someDay(), s.someParts(people[:s.random.IntN(2)]...)
			text := s.export(append([]part{{day: lost}}, whole...)...)
			clear(text[:pick(s, 4, 60)])
			s.put("", ".jsonl", text, &file{parts: whole, hidden: []day{lost}})
		}),
	)
}

func (s *site) put(folder, suffix string, content []byte, f *file) {
	f.name = s.newName("upload") + suffix
	s.note("%s with %v, and unreadable %v", filepath.Join(folder, f.name), f.parts, f.hidden)
	s.c.Write(filepath.Join(inboxName, folder, f.name), content)
	s.upload(f)
}
