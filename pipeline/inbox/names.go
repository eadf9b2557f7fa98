package inbox

import (
	"crypto/rand"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	noteSuffix  = ".why-failed.txt"
	batchLayout = "20060102T150405Z"
	batchRandom = 6
)

// What browsers, FTP clients and sync tools call a file until it is whole.
// rsync and most others put a dot in front.
var temporaryExts = []string{".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".download", ".uploading", ".!sync"}

func isTemporary(name string) bool {
	// macOS leaves these beside finished files.
	if name == ".DS_Store" || strings.HasPrefix(name, "._") {
		return false
	}
	return strings.HasPrefix(name, ".") || slices.Contains(temporaryExts, strings.ToLower(path.Ext(name)))
}

// noteOf names the file that says why an upload failed.
func noteOf(name string) string {
	const room = 255 - len(noteSuffix)
	dir, base := path.Split(name)
	if len(base) > room {
		base = strings.ToValidUTF8(base[:room], "")
	}
	return dir + base + noteSuffix
}

func newBatchName(now time.Time) string {
	return now.UTC().Format(batchLayout) + "-" + rand.Text()[:batchRandom]
}

func isBatchName(name string) bool {
	when, random, _ := strings.Cut(name, "-")
	_, err := time.Parse(batchLayout, when)
	return err == nil && len(random) == batchRandom
}

// foldersOf gives the first two folders of a path in a section. The first may name
// an employee. A batch that was moved back whole names nobody.
func foldersOf(name string) (first, second string) {
	dir, _ := path.Split(name)
	first, rest, _ := strings.Cut(dir, "/")
	if isBatchName(first) {
		return foldersOf(rest)
	}
	second, _, _ = strings.Cut(rest, "/")
	return first, second
}
