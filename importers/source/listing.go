package source

import (
	"iter"
	"slices"
	"strings"

	"crumbs/importers/cblite"
)

// Object is a file as the listing of a bucket shows it.
type Object struct {
	Name string
	Size int64
	Tag  string // changes with the content
}

// WalkListing is Walk for a folder whose files are listed in the order of their
// names, at any depth. root ends in a slash. The inputs have no Origin yet.
func WalkListing(root string, objects iter.Seq[Object]) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		// A folder stays open until the listing has left it, as a log may yet come.
		var open []listedFolder
		closeUntil := func(name string) bool {
			for ; len(open) > 0 && !strings.HasPrefix(name, open[len(open)-1].path); open = open[:len(open)-1] {
				for _, in := range open[len(open)-1].inputs(root) {
					if !yield(in) {
						return false
					}
				}
			}
			return true
		}
		for object := range objects {
			if isAttachment(object.Name) {
				continue
			}
			if !closeUntil(object.Name) {
				return
			}
			if path := folderOf(object.Name); len(open) == 0 || open[len(open)-1].path != path {
				open = append(open, listedFolder{path: path})
			}
			last := &open[len(open)-1]
			last.objects = append(last.objects, object)
		}
		closeUntil("")
	}
}

// FamilyPrefix gives what a file's name and those of its sidecars start with.
func FamilyPrefix(name string) string {
	if plain := unpackedName(name); strings.HasPrefix(name, plain) {
		return plain
	}
	return name
}

// FindListed gives the input of a file that the user named, given the files that
// start with its FamilyPrefix.
func FindListed(name string, objects iter.Seq[Object]) (Input, bool) {
	for _, family := range families(slices.Collect(objects)) {
		if family[0].Name == name {
			return inputOf(family), true
		}
	}
	return Input{}, false
}

// listedFolder has the files that lie directly in a folder.
type listedFolder struct {
	path    string // ends in a slash
	objects []Object
}

func folderOf(name string) string { return name[:strings.LastIndex(name, "/")+1] }

func (f listedFolder) inputs(root string) (inputs []Input) {
	named := slices.DeleteFunc(strings.Split(strings.TrimPrefix(f.path, root), "/"), func(name string) bool {
		return name == "" || IsDatabaseFolder(name)
	})
	folder := strings.TrimSuffix(f.path, "/")
	for _, family := range families(f.objects) {
		in := inputOf(family)
		in.Below = true
		if key, suffix := FamilyOf(in.Path[len(f.path):]); IsDatabaseFolder(folder) && key == cblite.FileName && suffix == "" {
			in.Path, in.Files, in.Below = folder, in.Names(), f.path != root
		}
		if len(named) > 0 {
			in.Folder = named[0]
		}
		if len(named) > 1 {
			in.Inside.Subfolder, in.Inside.OnDisk = named[1], true
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// families puts each file in a list of its own, followed by its sidecars.
func families(objects []Object) (all [][]Object) {
	names, byName := make([]string, len(objects)), make(map[string]Object, len(objects))
	for i, object := range objects {
		names[i], byName[object.Name] = object.Name, object
	}
	sidecars := findSidecars(names, func(string) bool { return false })
	for _, object := range objects {
		own, related := sidecars[object.Name]
		if related && own == nil {
			continue // it goes with its database
		}
		family := []Object{object}
		for _, name := range own {
			family = append(family, byName[name])
		}
		all = append(all, family)
	}
	return all
}

func inputOf(family []Object) Input {
	in := Input{Path: family[0].Name, Objects: family}
	for _, object := range family {
		in.Size += object.Size
		if len(family) > 1 {
			in.Files = append(in.Files, object.Name)
		}
	}
	return in
}
