package lifecycle_test

import (
	"archive/zip"
	"bytes"
)

func init() {
	register(
		step{name: "import an export", weight: 4, do: func(s *site) {
			parts := s.someParts(pick(s, people...), pick(s, people...))
			s.importFile(".jsonl", s.export(parts...), parts)
		}},
		step{name: "import GPX", weight: 2, do: func(s *site) {
			d := s.someDay()
			s.importFile(".gpx", s.track(d), []part{{day: d, gpx: true}}, "--employee", d.person)
		}},
		step{name: "kill an import", weight: 1, do: (*site).killImport},
	)
}

// killImport ends an import while it copies an archive from a pipe to a temporary file.
func (s *site) killImport() {
	parts := s.someParts(pick(s, people...))
	s.note("crumbs import -, with %v", parts)
	command := s.c.Command("import", "-")
	pipe, err := command.StdinPipe()
	s.must(err)
	s.must(command.Start())
	defer func() {
		s.must(command.Process.Kill())
		_ = command.Wait() // it says that the process was killed
	}()
	// The padding pushes the days through the pipe and any buffer.
	_, err = pipe.Write(s.zipped(zip.Store, append(s.export(parts...), bytes.Repeat([]byte("\n"), 1<<20)...)))
	s.must(err)
	var found bool
	s.showFiles(s.c.TempDir, func(_ string, content []byte) { found = found || bytes.Contains(content, []byte(parts[0].String())) })
	if !found {
		s.t.Fatal("the import has made no temporary file")
	}
	s.tick()
	s.killed = earlier(s.killed, s.now)
}

func (s *site) importFile(suffix string, content []byte, parts []part, flags ...string) {
	name := s.c.Write(s.newName("input")+suffix, content)
	s.note("%s has %v", name, parts)
	s.crumbs([]int{0}, append([]string{"import", name}, flags...)...)
	s.store(parts...)
}
