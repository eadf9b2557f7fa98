// Package buckettest runs a real S3 server on loopback, for tests and benchmarks.
package buckettest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The server's only credentials.
const (
	AccessKey = "crumbs-test-key"
	SecretKey = "crumbs-test-secret"
)

// ErrNotInstalled says that there is no server to run.
var ErrNotInstalled = errors.New("MinIO is not installed; `scripts/need minio` installs it")

// Server is a running MinIO.
type Server struct {
	URL   string
	Admin minio.Core

	process *exec.Cmd
	ended   chan struct{}
}

// program prefers the server that scripts/need has installed.
func program() (string, error) {
	_, file, _, _ := runtime.Caller(0)
	for _, name := range []string{filepath.Join(filepath.Dir(file), "../../../bin/tools/minio/bin/minio"), "minio"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotInstalled
}

// Start runs a server that keeps its files in dir.
func Start(ctx context.Context, dir string) (*Server, error) {
	path, err := program()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	listener.Close()
	s := &Server{URL: "http://" + address, ended: make(chan struct{})}
	s.Admin.Client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: "us-east-1"})
	if err != nil {
		return nil, err
	}
	s.process = exec.Command(path, "server", "--quiet", "--certs-dir", filepath.Join(dir, "certs"), "--address", address, filepath.Join(dir, "data"))
	s.process.Env = []string{
		"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.process.Wait() // it is always killed
		close(s.ended)
	}()
	if err := s.awaitReady(ctx); err != nil {
		s.Stop()
		return nil, fmt.Errorf("start MinIO: %w", err)
	}
	return s, nil
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	client := http.Client{Timeout: 5 * time.Second}
	for {
		if reply, err := client.Get(s.URL + "/minio/health/cluster"); err == nil {
			reply.Body.Close()
			if reply.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-s.ended:
			return errors.New("it ended at once")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Stop ends the server.
func (s *Server) Stop() {
	_ = s.process.Process.Kill() // it may have ended already
	<-s.ended
}

// Upload copies a file or folder on disk to the keys that start with prefix.
func (s *Server) Upload(ctx context.Context, path, bucket, prefix string) error {
	return filepath.WalkDir(path, func(file string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = s.Admin.FPutObject(ctx, bucket, prefix+file[len(path):], file, minio.PutObjectOptions{})
		}
		return err
	})
}

// Env points crumbs at a loopback endpoint with the server's credentials. It
// overrides every setting of the user's that could lead anywhere else.
func Env(endpoint string) []string {
	env := []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_REGION=us-east-1",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
	for _, name := range []string{
		"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL_STS", "AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_CA_BUNDLE", "AWS_MAX_ATTEMPTS",
		"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
		"CRUMBS_AWS_INSTANCE_ROLE",
	} {
		env = append(env, name+"=")
	}
	return env
}
