package main

import (
	"fmt"
	"strings"
)

const (
	trackingTable = "crumbs.tracking"
	plainColumns  = "(id text PRIMARY KEY, doc jsonb NOT NULL, expires_at timestamptz NOT NULL)"
)

var psqlFlags = []string{"-X", "-qAt", "-v", "ON_ERROR_STOP=1"}

// database is where commands go at present. The private one has no url.
type database struct {
	url          string
	crumbs, psql command
}

// contents is what a table holds, or should.
type contents struct{ Rows, Points int }

func (c contents) plus(other contents) contents {
	return contents{c.Rows + other.Rows, c.Points + other.Points}
}

func (b *bench) psqlOn(url string) command { return command{b.psqlPath, "-d", url}.with(psqlFlags...) }

func (b *bench) admin(statement string) string {
	return strings.TrimSpace(b.run(b.psqlOn(b.cluster).with("-c", statement)).stdout)
}

// bareDatabase moves to a new database on the running server, which has no schema yet.
func (b *bench) bareDatabase(name string) {
	b.admin("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)")
	b.admin("CREATE DATABASE " + name)
	url := strings.Replace(b.cluster, "/postgres?", "/"+name+"?", 1)
	b.db = database{url, command{b.binary}, b.psqlOn(url)}
}

// emptyDatabase moves to a migrated, empty database on the running server.
func (b *bench) emptyDatabase() {
	b.bareDatabase("bench")
	b.run(b.crumbs("migrate"))
}

// privateDatabase moves to a database whose server each command starts and stops.
func (b *bench) privateDatabase(dataDir string) {
	crumbs := command{b.binary, "--data-dir", dataDir}
	b.db = database{crumbs: crumbs, psql: crumbs.with("psql").with(psqlFlags...)}
}

func (b *bench) crumbs(args ...string) command { return b.db.crumbs.with(args...) }

// sql gives a psql that runs each statement in a transaction of its own.
func (b *bench) sql(statements ...string) command {
	psql := b.db.psql
	for _, statement := range statements {
		psql = psql.with("-c", statement)
	}
	return psql
}

func (b *bench) query(statement string, into ...any) {
	_, err := fmt.Sscan(strings.ReplaceAll(b.run(b.sql(statement)).stdout, "|", " "), into...)
	b.check(err)
}

// expect counts the points in the documents themselves, trusting no stored count.
func (b *bench) expect(table string, want contents) {
	var got contents
	b.query("SELECT count(*), coalesce(sum(jsonb_array_length(jsonb_path_query_array(doc, '$.tracking.*.size()'))), 0) FROM "+table,
		&got.Rows, &got.Points)
	if got != want {
		b.check(fmt.Errorf("%s holds %+v, and should hold %+v", table, got, want))
	}
}

func (b *bench) countRows(table string) (rows int) {
	b.query("SELECT count(*) FROM "+table, &rows)
	return rows
}

func (b *bench) expectCount(what string, got, want int) {
	if got != want {
		b.check(fmt.Errorf("%s: got %d, want %d", what, got, want))
	}
}

func (b *bench) expectRows(table string, want int) {
	b.expectCount("rows in "+table, b.countRows(table), want)
}

// copyFrom gives psql's command to load a file.
func copyFrom(table, path string) string {
	return `\copy ` + table + ` FROM '` + strings.ReplaceAll(path, "'", "''") + "'"
}
