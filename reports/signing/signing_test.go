package signing_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"crumbs/reports/signing"
)

var content = []byte("COMPLIANT: a synthetic report\n")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// published makes a key and signs a report with it.
func published(t *testing.T) (key *signing.Key, keyPath, report string) {
	t.Helper()
	keyPath, report = filepath.Join(t.TempDir(), "new", "signing-key.pem"), filepath.Join(t.TempDir(), "q4.txt")
	key, err := signing.Create(keyPath)
	must(t, err)
	_, err = key.SavePublic()
	must(t, err)
	must(t, key.Publish(report, content))
	return key, keyPath, report
}

func expectFiles(t *testing.T, folder string, want ...string) {
	t.Helper()
	got, err := fs.Glob(os.DirFS(folder), "*")
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the folder has %q, want %q (%v)", got, want, err)
	}
}

func TestVerifyTakesOnlyWhatTheKeySigned(t *testing.T) {
	key, keyPath, report := published(t)
	if got, err := verified(report, signing.PublicPath(keyPath)); err != nil || !bytes.Equal(got, content) {
		t.Errorf("got %q, %v", got, err)
	}
	_, otherPath, _ := published(t)
	if _, err := verified(report, signing.PublicPath(otherPath)); !errors.Is(err, signing.ErrBadSignature) {
		t.Errorf("another key: %v", err)
	}
	for _, wrong := range []string{keyPath, report, report + ".missing"} {
		if _, err := verified(report, wrong); err == nil || errors.Is(err, signing.ErrBadSignature) {
			t.Errorf("%s as the public key: %v", wrong, err)
		}
	}
	for _, changed := range []string{report, report + signing.Suffix} {
		must(t, key.Publish(report, content))
		must(t, os.Truncate(changed, 9))
		if got, err := verified(report, signing.PublicPath(keyPath)); got != nil || !errors.Is(err, signing.ErrBadSignature) {
			t.Errorf("%s cut short: %q, %v", changed, got, err)
		}
	}
	expectFiles(t, filepath.Dir(report), "q4.txt", "q4.txt.sig")
	must(t, os.Remove(report+signing.Suffix))
	if _, err := verified(report, signing.PublicPath(keyPath)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no signature: %v", err)
	}
}

func TestOpenSSLAloneChecksAReport(t *testing.T) {
	openssl := func(args ...string) (string, error) {
		out, err := exec.CommandContext(t.Context(), "openssl", args...).CombinedOutput()
		return string(out), err
	}
	if version, _ := openssl("version"); os.Getenv("CI") == "" && (!strings.HasPrefix(version, "OpenSSL ") || strings.HasPrefix(version, "OpenSSL 1")) {
		t.Skip("OpenSSL 3 or newer is not on PATH")
	}
	key, keyPath, report := published(t)
	check := []string{"pkeyutl", "-verify", "-rawin", "-pubin", "-inkey", signing.PublicPath(keyPath), "-in", report, "-sigfile", report + ".sig"}
	if out, err := openssl(check...); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	must(t, os.WriteFile(report, bytes.ToLower(content), 0o600))
	if out, err := openssl(check...); err == nil {
		t.Errorf("a changed report passed: %s", out)
	}

	der := filepath.Join(t.TempDir(), "key.der")
	_, err := openssl("pkey", "-pubin", "-in", signing.PublicPath(keyPath), "-outform", "DER", "-out", der)
	must(t, err)
	digest, err := openssl("sha256", "-r", der)
	must(t, err)
	if short := strings.ReplaceAll(key.Public.Fingerprint.String(), " ", ""); short != digest[:32] {
		t.Errorf("the fingerprint %s does not start %s", short, digest)
	}
}

func TestFirstUsesAtOnceAgreeOnOneKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.pem")
	keys, errs := make([]*signing.Key, 16), make([]error, 16)
	var all sync.WaitGroup
	for i := range keys {
		all.Go(func() { keys[i], errs[i] = signing.Create(path) })
	}
	all.Wait()
	must(t, errors.Join(errs...))
	saved, err := signing.Load(path)
	must(t, err)
	for _, key := range keys {
		if key.Public != saved.Public {
			t.Errorf("got the key %s, and %s was saved", key.Public.Fingerprint, saved.Public.Fingerprint)
		}
	}
	expectFiles(t, filepath.Dir(path), "key.pem")
}

func TestAnotherPublicKeyIsKept(t *testing.T) {
	key, keyPath, report := published(t)
	other, otherPath, otherReport := published(t)
	must(t, os.Rename(signing.PublicPath(otherPath), signing.PublicPath(keyPath)))
	public, err := key.SavePublic()
	must(t, err)
	_, err = verified(report, public)
	must(t, err)
	_, err = verified(otherReport, fmt.Sprintf("%s/signing-key.%x.pub.pem", filepath.Dir(keyPath), other.Public.Fingerprint[:]))
	must(t, err)
}

func TestOnlyTheGroupMayReadAKeyBesideItsOwner(t *testing.T) {
	_, keyPath, _ := published(t)
	for mode, exposed := range map[fs.FileMode]bool{0o600: false, 0o400: false, 0o440: false, 0o640: false, 0o660: true, 0o644: true, 0o602: true} {
		must(t, os.Chmod(keyPath, mode))
		if key, err := signing.Load(keyPath); err != nil || key.Exposed != exposed {
			t.Errorf("mode %o: exposed should be %t (%v)", mode, exposed, err)
		}
	}
}

func TestWhatIsNoKeyIsRefusedAndLeftAlone(t *testing.T) {
	_, _, report := published(t)
	for path, want := range map[string]string{report: "not an unencrypted Ed25519", filepath.Dir(report): "is a folder"} {
		if _, err := signing.Create(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got, err := os.ReadFile(report); err != nil || !bytes.Equal(got, content) {
		t.Errorf("the file that was no key now holds %q (%v)", got, err)
	}
}

// verified gives a report's content if its signature is valid.
func verified(path, keyPath string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err = cmp.Or(err, signing.Verify(content, path, keyPath)); err != nil {
		return nil, err
	}
	return content, nil
}
