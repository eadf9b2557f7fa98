package platform_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
)

// analyst grants the views to a new role, and gives the database as that role has it.
func analyst(c *clitest.Crumbs) (role string, as *clitest.Crumbs) {
	role, url := pgtest.Reader(c.T, c.URL)
	c.Expect(0, "grant", role)
	return role, at(c.T, url)
}

func isRefused(c *clitest.Crumbs, statement string) bool {
	conn, disconnect := c.Connect()
	defer disconnect()
	_, err := conn.Exec(c.T.Context(), statement)
	return err != nil && strings.Contains(err.Error(), "permission denied")
}

func TestTheViewsHideWhatGetHides(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate")
	c.Expect(0, "hold", "add", "E-held", "--case", "C-1")
	c.Expect(0, "hold", "add", "E-erased", "--case", "C-2")
	live := clitest.Day("E-live", 2, 5)
	c.Import(0, c.WriteJSON("a.jsonl", live, clitest.Day("E-held", 40, 5), clitest.Day("E-erased", 2, 5), clitest.Day("E-expired", 20, 5)))
	_, reader := analyst(c)
	const employees = `SELECT employee FROM crumbs.days ORDER BY 1`
	want(t, "days", reader.SQL(employees), "E-erased", "E-expired", "E-live")

	c.Run("erase", "e-ERASED", "--yes")
	c.Expect(0, "hold", "add", "E-expired", "--case", "C-3")
	c.Expect(0, "policy", "set", "--retention-days", "10", "--yes")
	want(t, "stored days", c.SQL(`SELECT count(*) FROM crumbs.tracking`), "4")
	for _, as := range []*clitest.Crumbs{reader, c} {
		want(t, "days", as.SQL(employees), "E-live")
		want(t, "points", as.SQL(`SELECT DISTINCT employee FROM crumbs.points`), "E-live")
	}
	// A cheap condition of the reader's must not run on a hidden row, where an error could quote it.
	want(t, "days under a condition that fails on the others", reader.SQL(`SELECT employee FROM crumbs.days WHERE replace(employee, 'E-live', '1')::int = 1`), "E-live")

	want(t, "the day", reader.SQL(`SELECT concat_ws(' ', date, point_count, expires_at = (date + 10)::timestamp AT TIME ZONE 'UTC') FROM (SELECT * FROM crumbs.days) d`),
		fmt.Sprint(clitest.Ago(2), " 5 t"))
	var points []string
	for _, p := range live.Points {
		points = append(points, fmt.Sprint(clitest.Ago(2), p.Time, p.Lat, p.Lon))
	}
	want(t, "the points", reader.SQL(`SELECT concat_ws(' ', date, extract(epoch FROM time)::bigint, latitude, longitude) FROM (SELECT * FROM crumbs.points) p ORDER BY time`), points...)
	c.Expect(0, "verify")
}

func TestGrantGivesTheViewsAndNothingElse(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
	admin, owner := asAdmin(c), c.SQL(`SELECT current_user`)[0]
	c.SQL(`REVOKE CONNECT ON DATABASE ` + owner + ` FROM PUBLIC`)
	role, reader := analyst(c)
	c.Import(0, c.WriteJSON("b.jsonl", clitest.Day("E-1", 3, 5)))
	want(t, "days", reader.SQL(`SELECT count(*) FROM crumbs.days`), "2")
	want(t, "privileges", reader.SQL(`
		SELECT relname || ' ' || privilege FROM pg_class c, unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,TRIGGER}'::text[]) privilege
		WHERE relnamespace = 'crumbs'::regnamespace AND relkind IN ('r', 'p', 'v')
		  AND (has_table_privilege(c.oid, privilege) OR privilege = 'SELECT' AND has_any_column_privilege(c.oid, 'SELECT')) ORDER BY 1`),
		"days SELECT", "points SELECT")
	c.Expect(0, "verify")

	c.Expect(1, "grant", "public").Says(t, "no such role")
	c.Expect(1, "grant", strings.ToUpper(role)).Says(t, "no such role")
	c.Expect(1, "grant", owner, "--revoke").Says(t, "crumbs' own role")
	odd := `Field "ops"; ` + role
	admin.SQL(`CREATE ROLE "Field ""ops""; ` + role + `" IN ROLE ` + role)
	c.Expect(0, "grant", odd)
	c.Expect(1, "grant", odd, "--revoke").Says(t, "member")

	c.SQL(`GRANT SELECT (id) ON crumbs.tracking TO ` + role)
	c.Expect(0, "grant", role, "--revoke", "--reason", "study ended").Says(t, "no longer", "it can read crumbs.tracking")
	if !isRefused(reader, `SELECT * FROM crumbs.points`) {
		t.Error("the role can still read points")
	}
	c.Expect(0, "log").Says(t, "let a role read", "took", role, "study ended")
	want(t, "ledger entries with the role", c.SQL(`SELECT seq FROM crumbs.ledger WHERE body::text LIKE '%`+role+`%'`))
}

func TestAChangedViewIsAFaultAndIsPutBack(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"no barrier": `ALTER VIEW crumbs.visible_days RESET (security_barrier)`,
		"no condition": `CREATE OR REPLACE VIEW crumbs.visible_days WITH (security_barrier) AS
			SELECT substr(id, 18) AS employee, substr(id, 7, 10)::date AS date, point_count, expires_at, doc FROM crumbs.tracking`,
		"one more column": `CREATE OR REPLACE VIEW crumbs.days AS SELECT employee, date, point_count, expires_at, doc FROM crumbs.visible_days`,
		"dropped":         `DROP VIEW crumbs.visible_days CASCADE`,
		"materialized":    `CREATE MATERIALIZED VIEW crumbs.kept AS SELECT * FROM crumbs.points`,
	} {
		t.Run(name, func(t *testing.T) {
			c := clitest.External(t)
			c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
			c.SQL(`CREATE VIEW crumbs.harmless AS SELECT count(*) FROM crumbs.points`)
			c.Expect(0, "verify")
			c.SQL(change)
			c.Expect(4, "verify").Says(t, "view")
			c.Expect(0, "incident", "close", "--ref", "INC-1", "--yes")
			c.Expect(0, "verify")
			want(t, "points", c.SQL(`SELECT count(*) FROM crumbs.points JOIN crumbs.days USING (employee, date)`), "5")
		})
	}
}

func TestAWeekReadsOnlyItsOwnDates(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	var days []day.Document
	for age := 1; age <= 20; age++ {
		days = append(days, clitest.Day("E-4412", age, 2))
	}
	c.Import(0, c.WriteJSON("a.jsonl", days...))
	_, reader := analyst(c)
	plan := reader.SQL(`EXPLAIN ANALYZE ` + sqlBlocks(t, "analysts.md")[0])
	read := slices.DeleteFunc(slices.Clone(plan), func(line string) bool {
		return !strings.Contains(line, " on tracking_") || strings.Contains(line, "Bitmap Index") || strings.Contains(line, "never executed")
	})
	if len(read) == 0 || len(read) > 8 {
		t.Errorf("the query read %d partitions:\n%s", len(read), strings.Join(plan, "\n"))
	}
}

func TestTheQueriesInTheDocs(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	noon := clitest.Ago(2).UTC().Add(12 * time.Hour).Unix()
	// A hundredth of a degree of latitude is 1.112 km. E-7 passes the site at 334 m.
	trail := func(employee string, latitudes ...float64) {
		var points []day.Point
		for i, latitude := range latitudes {
			points = append(points, day.Point{Time: noon + int64(i)*600, Lat: latitude, Lon: 13.405})
		}
		c.Import(0, c.WriteGPX(employee+".gpx", points...), "--employee", employee, "--timezone", "UTC")
	}
	trail("E-4412", 52.511, 52.521, 52.531)
	trail("E-7", 52.523, 52.533)
	role, reader := analyst(c)
	reader.URL += "&timezone=UTC"

	// The date is fixed, in case midnight passes.
	today := strings.NewReplacer("current_date", "date '"+(clitest.Ago(0)).String()+"'")
	queries := sqlBlocks(t, "analysts.md")
	rows := func(query string) []string {
		return reader.SQL(`SELECT q::text FROM (` + today.Replace(strings.TrimSuffix(query, ";\n")) + `) q`)
	}
	date := day.DateOf(time.Unix(noon, 0), time.UTC)
	want(t, "the week", rows(queries[0]), fmt.Sprintf(`(E-4412,%s,3,"%s 00:00:00+00")`, date, date+30))
	want(t, "the points", rows(queries[1]), fmt.Sprintf(`("%s 12:00:00+00",52.511,13.405)`, date),
		fmt.Sprintf(`("%s 12:10:00+00",52.521,13.405)`, date), fmt.Sprintf(`("%s 12:20:00+00",52.531,13.405)`, date))
	want(t, "the distances", rows(queries[2]), fmt.Sprintf("(E-4412,%s,2.2)", date), fmt.Sprintf("(E-7,%s,1.1)", date))
	want(t, "who was near", rows(queries[3]), fmt.Sprintf(`(E-4412,"%[1]s 12:10:00+00","%[1]s 12:10:00+00")`, date))

	t.Run("a PostGIS line", func(t *testing.T) {
		if _, err := exec.LookPath("ogrinfo"); err != nil || len(c.SQL(`SELECT name FROM pg_available_extensions WHERE name = 'postgis'`)) == 0 {
			t.Skip("PostGIS or ogrinfo is not installed; `scripts/need postgis ogrinfo` installs them")
		}
		asAdmin(c).SQL(`CREATE EXTENSION postgis SCHEMA public; CREATE SCHEMA maps AUTHORIZATION ` + role)
		reader.SQL(queries[4])
		ogrinfo := exec.Command("sh", "-c", today.Replace(codeBlocks(t, "analysts.md", "sh")[1]))
		ogrinfo.Env = append(ogrinfo.Environ(), "ANALYST_URL="+strings.TrimSuffix(reader.URL, "&timezone=UTC"))
		out, err := ogrinfo.CombinedOutput()
		if err != nil || !strings.Contains(string(out), "Feature Count: 1") || !strings.Contains(string(out), "LINESTRING (13.405 52.511,13.405 52.521,13.405 52.531)") {
			t.Errorf("ogrinfo: %v\n%s", err, out)
		}
		c.Expect(0, "verify")
	})
}
