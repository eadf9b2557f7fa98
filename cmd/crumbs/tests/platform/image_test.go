//go:build linux

package platform_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

const repository = "../../../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runTool(t *testing.T, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = repository, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

// image is an unpacked image.
type image struct {
	root   string
	Config struct {
		Entrypoint, Env []string
		User            string
	}
}

// unpack reads the archive as the OCI specification lays it out, without the library that wrote it.
func unpack(t *testing.T, archive string) (unpacked image) {
	type descriptor struct {
		Digest   string
		Platform struct{ OS, Architecture string }
	}
	var document struct {
		Manifests, Layers []descriptor
		Config            descriptor
	}
	layout := t.TempDir()
	runTool(t, "tar", "-xf", archive, "-C", layout)
	blob := func(d descriptor) string {
		path := filepath.Join(layout, "blobs", strings.Replace(d.Digest, ":", "/", 1))
		if got := fmt.Sprintf("sha256:%x", sha256.Sum256(readFile(t, path))); got != d.Digest {
			t.Fatalf("the blob %s has the digest %s", d.Digest, got)
		}
		return path
	}
	must(t, json.Unmarshal(readFile(t, filepath.Join(layout, "index.json")), &document))
	must(t, json.Unmarshal(readFile(t, blob(document.Manifests[0])), &document))
	if platform := document.Manifests[0].Platform; platform.OS != "linux" || platform.Architecture != runtime.GOARCH {
		t.Fatalf("the image is for %v", platform)
	}
	must(t, json.Unmarshal(readFile(t, blob(document.Manifests[0])), &document))
	must(t, json.Unmarshal(readFile(t, blob(document.Config)), &unpacked))
	unpacked.root = t.TempDir()
	must(t, os.Chmod(unpacked.root, 0o755))
	for _, layer := range document.Layers {
		runTool(t, "tar", "-xpzf", blob(layer), "-C", unpacked.root)
	}
	return unpacked
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

type pod struct {
	SecurityContext struct {
		User  uint32 `yaml:"runAsUser"`
		Group uint32 `yaml:"runAsGroup"`
	} `yaml:"securityContext"`
	Containers []struct {
		Args []string
		Env  []struct{ Name, Value string }
	}
}

func cronJobs(t *testing.T) (pods []pod) {
	decoder := yaml.NewDecoder(bytes.NewReader(readFile(t, repository+"/packaging/cronjob.yaml")))
	for {
		var cronJob struct {
			Spec struct {
				JobTemplate struct {
					Spec struct{ Template struct{ Spec pod } }
				} `yaml:"jobTemplate"`
			}
		}
		err := decoder.Decode(&cronJob)
		if errors.Is(err, io.EOF) {
			return pods
		}
		must(t, err)
		pods = append(pods, cronJob.Spec.JobTemplate.Spec.Template.Spec)
	}
}

// run starts a pod's container with the image as its root. What the test must
// supply is in values; settings for buckets are left out, as folders stand in for those.
func (i *image) run(t *testing.T, p pod, values map[string]string) []byte {
	container, account := p.Containers[0], p.SecurityContext
	if user := fmt.Sprintf("%d:%d", account.User, account.Group); user != i.Config.User {
		t.Errorf("the pod runs as %s, and the image as %s", user, i.Config.User)
	}
	command := &exec.Cmd{Path: i.Config.Entrypoint[0], Args: append(i.Config.Entrypoint, container.Args...), Dir: "/", Env: i.Config.Env}
	for _, variable := range container.Env {
		if value, supplied := values[variable.Name]; supplied {
			variable.Value = value
		}
		if !strings.HasPrefix(variable.Name, "AWS_") {
			command.Env = append(command.Env, variable.Name+"="+variable.Value)
		}
	}
	command.SysProcAttr = &syscall.SysProcAttr{Chroot: i.root, Credential: &syscall.Credential{Uid: account.User, Gid: account.Group}}
	if os.Geteuid() != 0 {
		command.SysProcAttr = &syscall.SysProcAttr{
			Chroot: i.root, Cloneflags: syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: int(account.User), HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: int(account.Group), HostID: os.Getegid(), Size: 1}},
		}
	}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if errors.Is(err, syscall.EPERM) {
		t.Skip("running from the image needs the right to chroot, or user namespaces")
	} else if err != nil {
		t.Fatalf("%v: %v\n%s%s", container.Args, err, out, &stderr)
	}
	return out
}

func TestTheNightlyJobRunsFromTheImage(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	runTool(t, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", dist+"/crumbs", "./cmd/crumbs")
	runTool(t, "go", "run", "./scripts/image", dist+"/image.tar", "1.2.3", runtime.GOARCH+"="+dist+"/crumbs")
	unpacked := unpack(t, dist+"/image.tar")
	if !x509.NewCertPool().AppendCertsFromPEM(readFile(t, unpacked.root+"/etc/ssl/certs/ca-certificates.crt")) {
		t.Error("the image trusts no authority, so it could reach no bucket")
	}

	// The volumes: a key that only the pod's group may read, exports, and a place for reports.
	c := at(t, pgtest.NewServer(t).URL())
	c.Dir = unpacked.root
	c.Expect(0, "migrate")
	c.Expect(0, "key", "add", "--yes", "--signing-key", "etc/crumbs/signing-key.pem")
	must(t, os.Rename(c.Dir+"/etc/crumbs/signing-key.pub.pem", dist+"/key.pub.pem"))
	c.WriteJSON("exports/a.jsonl", clitest.Day("E-1", 2, 5))
	c.WritePhone("exports/b.cblite2", clitest.Day("E-2", 3, 5))
	must(t, os.Mkdir(c.Dir+"/reports", 0o700))
	pods := cronJobs(t)
	if os.Geteuid() == 0 {
		runTool(t, "chgrp", "-R", fmt.Sprint(pods[0].SecurityContext.Group), c.Dir+"/etc/crumbs", c.Dir+"/exports", c.Dir+"/reports")
	}
	runTool(t, "chmod", "-R", "g+rX", c.Dir+"/etc/crumbs", c.Dir+"/exports")
	must(t, os.Chmod(c.Dir+"/reports", 0o770))

	values := map[string]string{"CRUMBS_DATABASE_URL": c.URL, "CRUMBS_SOURCE": "/exports", "CRUMBS_REPORT_DIR": "/reports"}
	var night struct {
		Report struct {
			Report    string
			Compliant bool
		}
	}
	must(t, json.Unmarshal(unpacked.run(t, pods[0], values), &night))
	if !night.Report.Compliant {
		t.Errorf("the report is %+v", night.Report)
	}
	want(t, "employees", c.SQL(`SELECT employee FROM crumbs.days ORDER BY 1`), "E-1", "E-2")
	c.Expect(0, "verify", "--report", c.Dir+night.Report.Report, "--key", dist+"/key.pub.pem")

	c.Expect(0, "policy", "set", "--retention-days", "1", "--yes")
	unpacked.run(t, pods[1], values)
	want(t, "days after the hourly purge", c.IDs())
}
