package platform_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestPgBouncer(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t)

	t.Run("session mode works as it comes", func(t *testing.T) {
		c := at(t, pgtest.Bouncer(t, server.URL()))
		c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5)))
		c.Expect(0, "backfill", c.WriteJSON("b.jsonl", clitest.Day("E-3", 3, 5)))
		c.Expect(0, "erase", "E-1", "--yes")
		c.Expect(0, "run", "--inbox", "inbox")
		c.Expect(0, "verify")
		want(t, "employees", c.SQL(`SELECT split_part(id, ':', 3) FROM crumbs.tracking ORDER BY 1`), "E-2", "E-3")
		eventually(t, "the locks to go", func() bool { return len(c.SQL(`SELECT objid FROM pg_locks WHERE locktype = 'advisory'`)) == 0 })
	})

	for _, settings := range [][]string{
		{"pool_mode = transaction"},
		{"pool_mode = transaction", "server_round_robin = 1"},
		{"pool_mode = transaction", "default_pool_size = 1"},
		{"pool_mode = statement"},
	} {
		t.Run(strings.Join(settings, ", ")+" is refused", func(t *testing.T) {
			direct := at(t, server.URL())
			c := at(t, pgtest.Bouncer(t, direct.URL, settings...))
			if strings.Contains(settings[len(settings)-1], "round_robin") {
				fillPool(t, c, 3)
			}
			c.Expect(1, "migrate").Says(t, "transaction or statement mode", "pool_mode = session")
			want(t, "locks", direct.SQL(`SELECT objid FROM pg_locks WHERE locktype = 'advisory'`))
			want(t, "schemas", direct.SQL(`SELECT nspname FROM pg_namespace WHERE nspname = 'crumbs'`))
			want(t, "the pooled session's row_security", c.SQL(`SHOW row_security`), "on")
		})
	}

	t.Run("refusals name their cause", func(t *testing.T) {
		pooled := pgtest.Bouncer(t, server.URL(), "auth_type = md5", "default_pool_size = 1")
		right := strings.Replace(pooled, "@", ":"+pgtest.BouncerPassword+"@", 1)
		for url, cause := range map[string]string{
			strings.Replace(pooled, "@", ":wrong-password@", 1): "refused the user name or password",
			right + "_other":             "does not know the database",
			right + "?search_path=x":     "does not take one of the parameters",
			right + "?connect_timeout=2": "its pool is full",
		} {
			wantRefusal(t, url, cause)
		}
	})
}

// fillPool makes a pooler in transaction mode open so many sessions.
func fillPool(t *testing.T, c *clitest.Crumbs, sessions int) {
	for range sessions {
		conn, _ := c.Connect()
		tx, err := conn.Begin(context.Background())
		if err != nil {
			t.Fatal(err)
		}
		defer tx.Rollback(context.Background())
	}
}

func wantRefusal(t *testing.T, url, cause string) {
	t.Helper()
	result := at(t, url).Expect(1, "migrate")
	result.Says(t, cause)
	for _, secret := range []string{"-password", "test_"} {
		if strings.Contains(result.Output(), secret) {
			t.Errorf("the message shows the login: %s", result.Output())
		}
	}
}

func TestTheServersTimeoutsDoNotStopAJob(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
	blocker, _ := c.Connect()
	admin := asAdmin(c)
	for _, name := range []string{"statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout", "idle_session_timeout"} {
		admin.SQL(`ALTER ROLE ` + blocker.Config().User + ` SET ` + name + ` = '1s'`)
	}
	// A run's purge has a lock budget and its import has none, on the same connections.
	c.Expect(0, "run", "--inbox", "inbox")
	c.WriteJSON("inbox/b.jsonl", clitest.Day("E-2", 3, 5))
	for _, args := range [][]string{
		{"run", "--inbox", "inbox", "--settle", "0s"},
		{"backfill", c.WriteJSON("c.jsonl", clitest.Day("E-3", 4, 5))},
	} {
		// This keeps an import from adding its date's partition.
		if _, err := blocker.Exec(t.Context(), `BEGIN; LOCK TABLE ONLY crumbs.tracking IN SHARE UPDATE EXCLUSIVE MODE`); err != nil {
			t.Fatal(err)
		}
		ended := make(chan clitest.Result, 1)
		go func() { ended <- c.Run(args...) }()
		eventually(t, args[0]+" to outwait the timeouts", func() bool {
			return len(ended) > 0 || len(admin.SQL(`SELECT pid FROM pg_stat_activity
				WHERE datname = current_database() AND wait_event_type = 'Lock' AND query_start < now() - interval '1.5s'`)) > 0
		})
		if _, err := blocker.Exec(t.Context(), `COMMIT`); err != nil {
			t.Fatal(err)
		}
		if result := <-ended; result.Code != 0 {
			t.Errorf("%s: exit code %d\n%s", args[0], result.Code, result.Output())
		}
	}
	want(t, "days", admin.SQL(`SELECT count(*) FROM crumbs.tracking`), "3")
}

// selfSigned gives a certificate for an address, and its key.
func selfSigned(t *testing.T, ip net.IP, until time.Time) (certificate, key []byte) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{NotAfter: until, IPAddresses: []net.IP{ip}, IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	if key, err = x509.MarshalPKCS8PrivateKey(private); err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func TestConnectionErrorsNameTheirCause(t *testing.T) {
	t.Parallel()
	dir := pgtest.ServiceDir(t)
	write := func(name string, ip net.IP, until time.Time) (certificate, key string) {
		certificateText, keyText := selfSigned(t, ip, until)
		return pgtest.WriteServiceFile(t, dir, name+".crt", certificateText), pgtest.WriteServiceFile(t, dir, name+".key", keyText)
	}
	loopback, tomorrow := net.IPv4(127, 0, 0, 1), time.Now().AddDate(0, 0, 1)
	good, goodKey := write("good", loopback, tomorrow)
	expired, expiredKey := write("expired", loopback, time.Now().AddDate(0, 0, -1))
	other, otherKey := write("other", net.IPv4(127, 0, 0, 2), tomorrow)

	server := at(t, pgtest.NewServer(t).URL())
	verified := server.URL + "?sslmode=verify-full&sslrootcert="
	wantRefusal(t, server.URL+"?sslmode=require", "does not offer TLS")
	wantRefusal(t, server.URL+"?sslmode=on", "sslmode must be")
	wantRefusal(t, server.URL+"?target_session_attrs=standby", "target_session_attrs")
	wantRefusal(t, verified+dir+"/missing.crt", "missing.crt: no such file")
	wantRefusal(t, verified+goodKey, "holds no certificate")

	admin := asAdmin(server)
	useCertificate := func(certificate, key string) {
		admin.SQL(`ALTER SYSTEM SET ssl = on`)
		admin.SQL(`ALTER SYSTEM SET ssl_cert_file = '` + certificate + `'`)
		admin.SQL(`ALTER SYSTEM SET ssl_key_file = '` + key + `'`)
		admin.SQL(`SELECT pg_reload_conf()`)
		eventually(t, "the new certificate", func() bool { return admin.SQL(`SHOW ssl_key_file`)[0] == key })
	}
	useCertificate(expired, expiredKey)
	wantRefusal(t, verified+expired, "has expired")
	useCertificate(other, otherKey)
	wantRefusal(t, verified+other, "for another host name")
	useCertificate(good, goodKey)
	wantRefusal(t, verified+other, "certificate is not trusted")
	at(t, verified+good).Expect(0, "migrate")

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	url := "postgres://test_0@" + silent.Addr().String() + "/crumbs?connect_timeout=1"
	wantRefusal(t, url, "did not answer in time")
	silent.Close()
	wantRefusal(t, url, "connection refused")
}
