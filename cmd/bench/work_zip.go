package main

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func (b *bench) zip() {
	plain := b.shifts()
	name, files := filepath.Base(plain.dir), os.DirFS(plain.dir)
	gzipped := b.generate(name+"-gz", func(dir string) (contents, error) { return plain.want, gzipEach(dir, files) })
	zipped := b.generate(name+"-zip", func(dir string) (contents, error) {
		return plain.want, writeFile(filepath.Join(dir, "fleet.zip"), func(w io.Writer) error {
			archive := zip.NewWriter(w)
			return errors.Join(archive.AddFS(files), archive.Close())
		})
	})
	gzipped.flags, zipped.flags = plain.flags, plain.flags
	each, one := b.firstImport(gzipped), b.firstImport(zipped)
	b.row(b.shiftsTitle(plain)+" in one zip", one, within(one, each, "the files gzipped one by one ("+seconds(each.wall)+")", 1.15))
}

func gzipEach(dir string, files fs.FS) error {
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return writeFile(filepath.Join(dir, path+".gz"), func(w io.Writer) error {
			text, unread := fs.ReadFile(files, path)
			packer := gzip.NewWriter(w)
			_, err := packer.Write(text)
			return errors.Join(unread, err, packer.Close())
		})
	})
}
