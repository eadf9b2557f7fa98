package source

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"crumbs/importers/cblite"
)

// Walk yields the inputs at and below paths, in the order of paths and then of
// names. It opens folders only. What cannot be listed or does not exist is an
// input too, whose Each says so.
//
// A link found in a folder is followed to a file or a .cblite2 folder. A link
// to any other folder is not: it could lead anywhere, and would lend its name
// to someone else's trails.
func Walk(paths []string) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		w := walker{yield: yield, paths: paths, seen: map[identity]bool{}}
		named := make([]string, len(paths))
		for i, path := range paths {
			named[i] = tidy(path)
		}
		w.siblings(named, Input{})
	}
}

// tidy leaves ".." alone, as what it means depends on links.
func tidy(path string) string {
	if path == "" || strings.Contains(path, "..") {
		return path
	}
	return filepath.Clean(path)
}

// identity tells files apart. The same file in two people's folders counts as
// two, and size and time are for file systems that make their inodes up.
type identity struct {
	device, inode uint64
	size, changed int64
	folder        string
}

// maxSeen keeps memory flat over millions of files.
const maxSeen = 1 << 15

type walker struct {
	yield func(Input) bool
	paths []string
	roots []string // paths without links; nil until a link needs them
	seen  map[identity]bool
}

// siblings visits paths that share place's Folder and Below, and reports
// whether to go on.
func (w *walker) siblings(paths []string, place Input) bool {
	sidecars := findSidecars(paths, isFolder)
	for _, path := range paths {
		own, related := sidecars[path]
		if related && own == nil {
			continue // it goes with its database
		}
		in := place
		if in.Path = path; related {
			in.Files = append([]string{path}, own...)
		}
		if !w.visit(in) {
			return false
		}
	}
	return true
}

func (w *walker) visit(in Input) bool {
	info, err := os.Lstat(in.Path)
	linked := err == nil && info.Mode()&fs.ModeSymlink != 0
	if linked {
		info, err = os.Stat(in.Path)
	}
	switch {
	case err != nil:
		return w.yield(in)
	case !info.IsDir():
		if !in.Below {
			in.Files = withUnnamedSidecars(in)
		}
		return w.file(in, info)
	case linked && in.Below && !IsDatabaseFolder(in.Path):
		return w.reaches(in.Path) || w.yield(in)
	}
	return w.folder(in, info, linked && in.Below)
}

func (w *walker) file(in Input, info fs.FileInfo) bool {
	fresh := w.first(info, in.Folder)
	if info.Mode().IsRegular() {
		in.Size = info.Size()
	}
	// Snapshots made with hard links share a database and differ in its log.
	for _, sidecar := range in.Names()[1:] {
		if info, err := os.Stat(sidecar); err == nil {
			in.Size += info.Size()
			fresh = w.first(info, in.Folder) || fresh
		}
	}
	return !fresh || w.yield(in)
}

func (w *walker) folder(in Input, info fs.FileInfo, linked bool) bool {
	database := IsDatabaseFolder(in.Path)
	if !database && !w.first(info, in.Folder) {
		return true
	}
	listing, err := os.ReadDir(in.Path)
	if err != nil {
		return w.yield(in)
	}
	prefix := strings.TrimSuffix(in.Path, "/") + "/"
	paths := make([]string, len(listing))
	for i, entry := range listing {
		paths[i] = prefix + entry.Name()
	}
	switch {
	case database:
		var goOn bool
		if paths, goOn = w.database(in, paths); !goOn || linked && !w.first(info, "") {
			return goOn
		}
	case in.Below && in.Folder == "":
		in.Folder = filepath.Base(in.Path)
	case in.Below && in.Inside.Subfolder == "":
		in.Inside.Subfolder, in.Inside.OnDisk = filepath.Base(in.Path), true
	}
	return w.siblings(paths, Input{Folder: in.Folder, Inside: in.Inside, Below: true})
}

// database yields a .cblite2 folder, and gives back what else lies in it.
func (w *walker) database(in Input, paths []string) (strays []string, goOn bool) {
	var databases, sidecars []string
	for _, path := range paths {
		switch key, suffix := FamilyOf(filepath.Base(path)); {
		case key == cblite.FileName && suffix != "":
			sidecars = append(sidecars, path)
		case key == cblite.FileName && databases == nil:
			databases = append(databases, path)
		case key == cblite.FileName, filepath.Base(path) != attachmentsName:
			strays = append(strays, path)
		}
	}
	if databases == nil {
		// Unzipping often puts the folder inside another of the same name.
		return strays, sidecars == nil && slices.ContainsFunc(strays, IsDatabaseFolder) || w.yield(in)
	}
	in.Files = slices.Concat(databases, sidecars)
	info, err := os.Stat(databases[0])
	if err != nil {
		return strays, w.yield(in)
	}
	return strays, w.file(in, info)
}

// first reports whether a file is met for the first time, or for the first
// time in someone's folder.
func (w *walker) first(info fs.FileInfo, folder string) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Ino == 0 {
		return true
	}
	id := identity{uint64(stat.Dev), stat.Ino, info.Size(), info.ModTime().UnixNano(), folder} //nolint:unconvert // Dev is an int32 on macOS
	if w.seen[id] {
		return false
	}
	// To read a file twice does no harm, but a loop of linked folders must end.
	if len(w.seen) < maxSeen || info.IsDir() && folder == "" {
		w.seen[id] = true
		id.folder = ""
		w.seen[id] = true
	}
	return true
}

// reaches reports whether the walk gets to a link's target without the link.
func (w *walker) reaches(link string) bool {
	if w.roots == nil {
		for _, path := range w.paths {
			w.roots = append(w.roots, realFolder(path))
		}
	}
	target := realFolder(link)
	return slices.ContainsFunc(w.roots, func(root string) bool { return root != "" && strings.HasPrefix(target, root) })
}

// realFolder gives an absolute path without links that ends in a slash, or "".
func realFolder(path string) string {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(path, "/") + "/"
}
