package export

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
)

const (
	aboutFile    = "crumbs-export.json" // comes first, and so marks a package
	manifestFile = "manifest.sha256"
	pageFile     = "index.html"
)

// archive writes a package, one person at a time.
type archive struct {
	about    About
	zip      *zip.Writer
	manifest bytes.Buffer
	people   []listedPerson
}

// newArchive starts a package.
func newArchive(out io.Writer, about About) (*archive, error) {
	w := &archive{about: about, zip: zip.NewWriter(out)}
	packer, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for a wrong level
	w.zip.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		packer.Reset(to)
		return packer, nil
	})
	return w, w.add(aboutFile, func(to io.Writer) error {
		text, err := json.MarshalIndent(about, "", "  ")
		if err == nil {
			_, err = to.Write(append(text, '\n'))
		}
		return err
	})
}

func (w *archive) add(name string, write func(io.Writer) error) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: w.about.MadeAt}
	header.SetMode(0o600)
	member, err := w.zip.CreateHeader(header)
	if err != nil {
		return err
	}
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(member, sum), 1<<16)
	err = cmp.Or(write(buffered), buffered.Flush())
	fmt.Fprintf(&w.manifest, "%x  %s\n", sum.Sum(nil), name)
	return err
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// addPerson writes a person's files: in a case's package, into a folder of their own.
func (w *archive) addPerson(p *Person) error {
	var folder string
	if w.about.Case != "" {
		// The number keeps apart the ids that give one name.
		name := unsafeInName.ReplaceAllString(p.Employee, "_")
		folder = fmt.Sprintf("people/%04d-%.40s", len(w.people)+1, name)
		w.people = append(w.people, listPerson(p, folder))
	}
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{
		{pageFile, func(to io.Writer) error { return writePage(to, &w.about, p) }},
		{"points.csv", p.writeCSV}, {"points.gpx", p.writeGPX}, {"data.json", p.writeJSON}, {"readings.csv", p.writeReadings},
	} {
		if err := w.add(path.Join(folder, file.name), file.write); err != nil {
			return err
		}
	}
	return nil
}

// addCase writes the page that lists the people who were added.
func (w *archive) addCase(c *Case) error {
	return w.add(pageFile, func(to io.Writer) error { return writeCasePage(to, &w.about, c, w.people) })
}

// Close ends the package with the hashes of its files, as sha256sum writes them.
func (w *archive) Close() error {
	manifest := slices.Clone(w.manifest.Bytes())
	return cmp.Or(w.add(manifestFile, func(to io.Writer) error {
		_, err := to.Write(manifest)
		return err
	}), w.zip.Close())
}

// IsPackage says whether a file that starts with these bytes is a package.
func IsPackage(start []byte) bool {
	const headerBytes = 30
	return len(start) > headerBytes && bytes.HasPrefix(start[headerBytes:], []byte(aboutFile))
}

// ReadAbout reads back where a package comes from.
func ReadAbout(file io.ReaderAt, size int64) (about About, err error) {
	const most = 1 << 20
	files, err := zip.NewReader(file, size)
	var member io.ReadCloser
	if err == nil {
		member, err = files.Open(aboutFile)
	}
	if err != nil || json.NewDecoder(io.LimitReader(member, most)).Decode(&about) != nil {
		return about, errors.New("the package is damaged; give it just as `crumbs export` wrote it")
	}
	return about, member.Close()
}
