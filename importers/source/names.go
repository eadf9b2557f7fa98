package source

import (
	"path"
	"strings"
)

// DatabaseExt ends the name of a phone database's folder.
const DatabaseExt = ".cblite2"

const (
	headBytes       = 4 << 10
	longHeadBytes   = 32 << 10
	attachmentsName = "Attachments"
	walSuffix       = "-wal"
)

// Documents and programs that are zips inside are known by these, or by one of packageMarks.
var packageExts = []string{
	".docx", ".docm", ".xlsx", ".xlsm", ".xlsb", ".pptx", ".odt", ".ods", ".odp", ".pages", ".numbers", ".key",
	".epub", ".qgz", ".jar", ".war", ".apk", ".aab", ".ipa", ".whl",
}

// workbookExts are the packages that are looked into, as they may hold positions.
var workbookExts = []string{".xlsx", ".xlsm", ".ods"}

var packageMarks = []string{"[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml", "AndroidManifest.xml"}

func ext(name string) string { return strings.ToLower(path.Ext(name)) }

// IsDatabaseFolder reports whether a folder of that name is a phone database.
func IsDatabaseFolder(name string) bool { return ext(name) == DatabaseExt }

// unpackedName is the name that gunzip and the like would give a file.
func unpackedName(name string) string {
	format, stem := formatByName(name), strings.TrimSuffix(name, path.Ext(name))
	switch {
	case format == nil || format.decompress == nil:
		return name
	case ext(name) == format.exts[0]:
		return stem
	}
	return stem + ".tar"
}

// sidecarOf gives the name of the database that a file so named would belong to.
func sidecarOf(name string) (database, suffix string) {
	for _, suffix := range []string{walSuffix, "-shm", "-journal"} {
		if cut := len(name) - len(suffix); cut > 0 && strings.EqualFold(name[cut:], suffix) {
			return name[:cut], suffix
		}
	}
	return name, ""
}

// FamilyOf gives a database and its sidecars, packed or not, the same key.
// The suffix is empty for what is no sidecar.
func FamilyOf(name string) (key, suffix string) {
	database, suffix := sidecarOf(unpackedName(name))
	folder, base := path.Split(database)
	return folder + strings.ToLower(base), suffix
}

// isClutter is true of what macOS adds to folders and archives.
func isClutter(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "._") || base == ".DS_Store" ||
		strings.HasPrefix(name, "__MACOSX/") || strings.Contains(name, "/__MACOSX/")
}

// isAttachment is true of a member that is one of a database's blobs.
func isAttachment(name string) bool {
	folder, _, found := strings.Cut(name, "/"+attachmentsName+"/")
	return found && IsDatabaseFolder(folder)
}

// memberPath gives a member's name as a clean relative path with slashes.
func memberPath(name string) string { return path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:] }
