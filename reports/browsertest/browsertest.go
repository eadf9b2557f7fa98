// Package browsertest runs pages in headless Chromium, for tests.
package browsertest

import (
	"context"
	"html"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"
)

// Result gives the text that a page's script has put in its pre element.
func Result(t *testing.T, address string) []byte {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH; install it to test the HTML pages")
	} else if err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, address)...).Output()
	result := regexp.MustCompile(`<pre id="result">(.+)</pre>`).FindSubmatch(dom)
	if err != nil || result == nil {
		t.Fatalf("chromium gave no result (%v):\n%s", err, dom)
	}
	return []byte(html.UnescapeString(string(result[1])))
}
