package place_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"crumbs/importers/bucket/buckettest"
	"crumbs/pipeline/backup/place"
)

func TestMain(m *testing.M) {
	code := m.Run()
	buckettest.StopShared()
	os.Exit(code)
}

func newBucket(t *testing.T, options minio.MakeBucketOptions) (minio.Core, string) {
	server, name := buckettest.NewBucket(t, options)
	for _, setting := range buckettest.Env(server.URL) {
		variable, value, _ := strings.Cut(setting, "=")
		t.Setenv(variable, value)
	}
	return server.Admin, name
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBucket(t *testing.T) {
	_, name := newBucket(t, minio.MakeBucketOptions{})
	testPlace(t, "s3://"+name)
}

func TestAVersionedBucketKeepsNothingThatWasRemoved(t *testing.T) {
	ctx := t.Context()
	admin, name := newBucket(t, minio.MakeBucketOptions{})
	check(t, admin.EnableVersioning(ctx, name))
	testPlace(t, "s3://"+name+"/backup")

	p, err := place.Parse("s3://" + name + "/backup/")
	check(t, err)
	large := make([]byte, 17<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	check(t, p.Write(ctx, "large", func(w io.Writer) error {
		_, err := io.Copy(w, struct{ io.Reader }{bytes.NewReader(large)})
		return err
	}))
	file, err := p.Open(ctx, "large")
	check(t, err)
	if read, err := io.ReadAll(file); err != nil || !bytes.Equal(read, large) {
		t.Errorf("a file of several parts came back as %d bytes, %v", len(read), err)
	}
	check(t, admin.RemoveObject(ctx, name, "backup/large", minio.RemoveObjectOptions{}))
	for _, key := range []string{"backup/killed", "backups-of-others/killed"} {
		_, err = admin.NewMultipartUpload(ctx, name, key, minio.PutObjectOptions{})
		check(t, err)
	}
	if files, err := p.List(ctx); err != nil || !slices.Equal(files, []place.File{{Name: "large"}, {Name: "killed", Unfinished: true}}) {
		t.Errorf("List gives %v, %v", files, err)
	}

	check(t, p.Remove(ctx, "large", "killed"))
	for version := range admin.ListObjectsIter(ctx, name, minio.ListObjectsOptions{Recursive: true, WithVersions: true}) {
		t.Errorf("a version of %s is left", version.Key)
	}
	left, err := admin.ListMultipartUploads(ctx, name, "", "", "", "", 10)
	if err != nil || len(left.Uploads) != 1 || left.Uploads[0].Key != "backups-of-others/killed" {
		t.Errorf("uploads left: %v, %v", left.Uploads, err)
	}
}

func TestABucketWithObjectLockIsRefused(t *testing.T) {
	_, name := newBucket(t, minio.MakeBucketOptions{ObjectLocking: true})
	p, err := place.Parse("s3://" + name + "/backup")
	check(t, err)
	if err := p.Create(t.Context()); err == nil || !strings.Contains(err.Error(), "Object Lock") {
		t.Errorf("Create gives %v", err)
	}
}
