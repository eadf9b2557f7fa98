// Command image writes an OCI image archive of static crumbs binaries, with no
// container engine. The same binaries always give the same archive.
//
// Usage: image OUT.tar VERSION ARCH=BINARY...
package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is a number, so that Kubernetes can tell that it is not root.
const user = "65532:65532"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errors.New("usage: image OUT.tar VERSION ARCH=BINARY")
	}
	out, version := args[0], args[1]
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, arg := range args[2:] {
		arch, binary, _ := strings.Cut(arg, "=")
		platform := v1.Platform{OS: "linux", Architecture: arch}
		image, err := newImage(platform, binary, version)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return writeArchive(out, index, version)
}

func newImage(platform v1.Platform, binary, version string) (v1.Image, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	files, err := tarOf([]entry{
		{"etc/", 0o755, nil},
		{"etc/passwd", 0o644, []byte("crumbs:x:" + user + "::/nonexistent:/sbin/nologin\n")},
		{"etc/ssl/", 0o755, nil},
		{"etc/ssl/certs/", 0o755, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, authorities()},
		{"tmp/", 0o1777, nil},
		{"usr/", 0o755, nil},
		{"usr/bin/", 0o755, nil},
		{"usr/bin/crumbs", 0o755, program},
	})
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, Created: v1.Time{Time: time.Unix(0, 0).UTC()}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/usr/bin/crumbs"}, Env: []string{"PATH=/usr/bin"}, User: user,
			Labels: map[string]string{"org.opencontainers.image.title": "crumbs", "org.opencontainers.image.version": version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// authorities are Mozilla's, as Go publishes them, and not whatever the building
// host trusts. A PEM file cannot limit an authority, so limited ones are left out.
func authorities() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func writeArchive(out string, index v1.ImageIndex, version string) error {
	dir, err := os.MkdirTemp("", "crumbs-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	images, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := images.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": version})); err != nil {
		return err
	}
	var entries []entry
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		content, err := fs.ReadFile(os.DirFS(dir), name)
		entries = append(entries, entry{name, 0o644, content})
		return err
	})
	if err != nil {
		return err
	}
	archive, err := tarOf(entries)
	if err != nil {
		return err
	}
	return os.WriteFile(out, archive, 0o644)
}

// entry is a folder if its name ends in a slash.
type entry struct {
	name    string
	mode    int64
	content []byte
}

// tarOf gives every entry to root, and no time.
func tarOf(entries []entry) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, e := range entries {
		err := writer.WriteHeader(&tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(e.content))})
		if _, unwritten := writer.Write(e.content); cmp.Or(err, unwritten) != nil {
			return nil, cmp.Or(err, unwritten)
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}
