package outages_test

import (
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// relay passes connections on to PostgreSQL, and drops the one that carries a chosen request.
type relay struct {
	URL string

	requests atomic.Int64
	dropAt   atomic.Int64 // 0 for none
}

func newRelay(t *testing.T, databaseURL string) *relay {
	address, err := url.Parse(databaseURL)
	must(t, err)
	dir, err := os.MkdirTemp("", "relay") // a socket's path must be short
	must(t, err)
	query := address.Query()
	socket := ".s.PGSQL." + query.Get("port")
	server := filepath.Join(query.Get("host"), socket)
	listener, err := net.Listen("unix", filepath.Join(dir, socket))
	must(t, err)
	t.Cleanup(func() {
		listener.Close()
		_ = os.RemoveAll(dir)
	})
	query.Set("host", dir)
	address.RawQuery = query.Encode()
	r := &relay{URL: address.String()}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.pass(client, server)
		}
	}()
	return r
}

// dropRequest starts the count again.
func (r *relay) dropRequest(n int64) {
	r.requests.Store(0)
	r.dropAt.Store(n)
}

// pass counts each read as a request, since a client waits for the answer to one before it sends more.
func (r *relay) pass(client net.Conn, socket string) {
	defer client.Close()
	server, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		client.Close()
	}()
	for buffer := make([]byte, 1<<20); ; {
		n, err := client.Read(buffer)
		if err != nil || r.requests.Add(1) == r.dropAt.Load() {
			return
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}
