package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

const (
	seed         = 1
	pointsPerDay = 850
	liveDays     = 30
	twoYears     = 730
)

// input is a folder of generated files.
type input struct {
	dir   string
	flags []string // what import needs to read it
	want  contents // what importing it stores
	bytes int64
}

// generate fills a folder, unless an earlier run of today has. The file of counts
// beside it is written last, and so shows that the folder is whole.
func (b *bench) generate(name string, fill func(dir string) (contents, error)) input {
	in := input{dir: filepath.Join(b.work, "inputs-"+b.today.String(), name), flags: []string{"--timezone", zoneName}}
	if b.err != nil {
		return in
	}
	counts, err := os.ReadFile(in.dir + ".counts")
	if err == nil {
		b.check(json.Unmarshal(counts, &in.want))
	} else if b.check(errors.Join(os.RemoveAll(in.dir), os.MkdirAll(in.dir, 0o750))); b.err == nil {
		if in.want, b.err = fill(in.dir); b.err == nil {
			b.check(writeFile(in.dir+".counts", func(w io.Writer) error { return json.NewEncoder(w).Encode(in.want) }))
			syscall.Sync()
		}
	}
	b.check(filepath.Walk(in.dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			in.bytes += info.Size()
		}
		return err
	}))
	return in
}

func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	return errors.Join(write(out), out.Flush(), file.Close())
}

func employee(n int) string { return fmt.Sprintf("E-%05d", n) }

// fleet is some employees, each with a document for each of the days up to today.
type fleet struct{ employees, days int }

func (f fleet) String() string { return fmt.Sprintf("%dx%d", f.employees, f.days) }

func (f fleet) contents() contents {
	return contents{f.employees * f.days, f.employees * f.days * pointsPerDay}
}

func (f fleet) live() fleet { return fleet{f.employees, min(f.days, liveDays)} }

// daysAgo counts back from today, which is 0.
func (b *bench) daysAgo(n int) day.Date { return b.today - day.Date(n) }

func (b *bench) document(person int, date day.Date, points int) day.Document {
	return sample.Day(seed, day.ID{Date: date, Employee: employee(person)}, points, b.zone)
}

// daysOf yields the last days of the employees from first up to end, the oldest first.
func (b *bench) daysOf(first, end, days int) iter.Seq[day.Document] {
	return func(yield func(day.Document) bool) {
		for person := first; person < end; person++ {
			for date := b.daysAgo(days - 1); date <= b.today; date++ {
				if !yield(b.document(person, date, pointsPerDay)) {
					return
				}
			}
		}
	}
}

// writePhones writes a device database an employee, and calls then on each.
func (b *bench) writePhones(dir string, f fleet, then func(phone string) error) error {
	for person := range f.employees {
		phone := filepath.Join(dir, employee(person)+".cblite2")
		if err := errors.Join(sample.WritePhone(phone, b.daysOf(person, person+1, f.days)), then(phone), b.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) phones(f fleet) input {
	return b.generate("phones-"+f.String(), func(dir string) (contents, error) {
		return f.live().contents(), b.writePhones(dir, f, func(string) error { return nil })
	})
}

// sparsePhones have days of one point, which make a large table quickly.
func (b *bench) sparsePhones(first, end int) input {
	return b.generate(fmt.Sprintf("phones-%d-%d-sparse", first, end), func(dir string) (contents, error) {
		for person := first; person < end; person++ {
			days := make([]day.Document, liveDays)
			for i := range days {
				days[i] = b.document(person, b.daysAgo(liveDays-1-i), 1)
			}
			if err := errors.Join(sample.WritePhone(filepath.Join(dir, employee(person)+".cblite2"), slices.Values(days)), b.ctx.Err()); err != nil {
				return contents{}, err
			}
		}
		return contents{(end - first) * liveDays, (end - first) * liveDays}, nil
	})
}

func (b *bench) jsonLines(f fleet) input {
	return b.generate("json-"+f.String(), func(dir string) (contents, error) {
		return f.contents(), writeFile(filepath.Join(dir, "export.jsonl"), func(w io.Writer) error {
			return sample.WriteJSONLines(w, b.daysOf(0, f.employees, f.days))
		})
	})
}

func (b *bench) importing(in input) command { return b.crumbs("import", in.dir).with(in.flags...) }

// timeImport times an import, and checks that the table then holds just that input.
func (b *bench) timeImport(in input) timing {
	t := b.timed(b.importing(in))
	b.expect(trackingTable, in.want)
	return t
}

// firstImport times an input into an empty database, once for all workloads.
func (b *bench) firstImport(in input) timing {
	key := fmt.Sprint(in.dir, in.flags)
	t, known := b.firstImports[key]
	if !known {
		t = median(b.repeats, func(int) timing {
			b.emptyDatabase()
			return b.timeImport(in)
		})
	}
	if b.err == nil {
		b.firstImports[key] = t
	}
	return t
}
