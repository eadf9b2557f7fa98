// Command zonerules packs a zoneinfo folder into the archive that model/zones embeds.
//
//	zonerules FOLDER ARCHIVE
package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	versionLine = regexp.MustCompile(`^# version (\S+)`)
	nameLine    = regexp.MustCompile(`(?m)^(?:Z|L \S+) (\S+)`) // a zone, or a link to one
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: zonerules FOLDER ARCHIVE")
	}
	archive, version, err := pack(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], archive, 0o644) //nolint:gosec // a source file
	}
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("%s now holds the zone rules %s", os.Args[2], version)
}

// pack gives the same bytes for the same rules. The archive's comment is their version.
func pack(folder string) (archive []byte, version string, err error) {
	source, err := os.ReadFile(filepath.Join(folder, "tzdata.zi"))
	if err != nil {
		return nil, "", err
	}
	stated := versionLine.FindSubmatch(source)
	if stated == nil {
		return nil, "", errors.New("tzdata.zi states no version")
	}
	var names []string
	for _, line := range nameLine.FindAllSubmatch(source, -1) {
		names = append(names, string(line[1]))
	}
	slices.Sort(names)

	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, name := range names {
		if err := add(writer, folder, name); err != nil {
			return nil, "", err
		}
	}
	version = string(stated[1])
	err = errors.Join(writer.SetComment(version), writer.Close())
	return packed.Bytes(), version, err
}

func add(writer *zip.Writer, folder, name string) error {
	rules, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	member, err := writer.Create(name)
	if err == nil {
		_, err = member.Write(rules)
	}
	return err
}
