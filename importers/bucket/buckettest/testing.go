package buckettest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
)

// shared is the server of one test binary. It starts when a test first needs it.
var shared struct {
	once    sync.Once
	server  *Server
	dir     string
	err     error
	buckets atomic.Int64
}

// NewBucket makes an empty bucket, or skips the test if there is no server to
// run. The package's TestMain must call StopShared.
func NewBucket(t *testing.T, options minio.MakeBucketOptions) (*Server, string) {
	t.Helper()
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "crumbs-minio-"); shared.err == nil {
			shared.server, shared.err = Start(context.Background(), shared.dir)
		}
	})
	if errors.Is(shared.err, ErrNotInstalled) {
		t.Skip(shared.err)
	} else if shared.err != nil {
		t.Fatal(shared.err)
	}
	name := fmt.Sprintf("bucket-%d", shared.buckets.Add(1))
	if err := shared.server.Admin.MakeBucket(t.Context(), name, options); err != nil {
		t.Fatal(err)
	}
	return shared.server, name
}

// StopShared ends the server that NewBucket started, if it did.
func StopShared() {
	if shared.server != nil {
		shared.server.Stop()
	}
	_ = os.RemoveAll(shared.dir)
}
