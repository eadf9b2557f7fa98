package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"
)

const (
	shiftFiles = 100
	shiftFixes = 8 * 3600

	gpsbabelStyle = `FIELD_DELIMITER COMMA
RECORD_DELIMITER NEWLINE
OFIELD LAT_DECIMAL,"","%.7f"
OFIELD LON_DECIMAL,"","%.7f"
OFIELD TIMET_TIME,"","%ld"
`
	gpsbabelLine = `gpsbabel -t -i gpx -f "$file" -x position,distance=100m -o xcsv,style="$style" -F -`
	copyLine     = `psql "$url" -X -c '\copy fixes FROM pstdin (FORMAT csv)'`
	ogr2ogrLine  = `ogr2ogr --config PG_USE_COPY YES -append -gt unlimited -nln fixes "PG:$url" "$file" track_points`
)

func (b *bench) shifts() input { return b.tracks(b.sized(shiftFiles), 5, shiftFixes) }

func (b *bench) shiftsTitle(in input) string {
	return fmt.Sprintf("%d GPX files of 8 h at 1 Hz (%s)", b.sized(shiftFiles), megabytes(in.bytes))
}

// twoAtATime gives two shells that share the files, and have $url and $style set.
func (b *bench) twoAtATime(script string, in input) []command {
	files, err := filepath.Glob(filepath.Join(in.dir, "*", "*.gpx"))
	b.check(err)
	shell := command{"sh", "-ec", `PATH=$1:$PATH url=$2 style=$3; shift 3; ` + script, "sh", filepath.Dir(b.psqlPath), b.db.url, b.stylePath()}
	return []command{shell.with(files[:len(files)/2]...), shell.with(files[len(files)/2:]...)}
}

func (b *bench) stylePath() string { return filepath.Join(b.scratch, "points.style") }

func (b *bench) gpx() {
	in := b.shifts()
	var peer timing
	if b.peers {
		peer = b.gpsbabel(in)
	}
	ours := b.firstImport(in)
	b.row(b.shiftsTitle(in)+", `--timezone` given", ours, faster(ours, peer, "gpsbabel", 20))
}

func (b *bench) gpsbabel(in input) timing {
	b.check(os.WriteFile(b.stylePath(), []byte(gpsbabelStyle), 0o600))
	var points int
	t := median(b.repeats, func(int) timing {
		b.emptyDatabase()
		b.run(b.sql("CREATE TABLE public.fixes (lat float8, lon float8, second bigint)"))
		t := b.timed(b.twoAtATime("for file; do "+gpsbabelLine+"; done | "+copyLine, in)...)
		// Its earth is a thousandth larger, so it keeps slightly different fixes.
		if points = b.countRows("fixes"); math.Abs(float64(points)/float64(in.want.Points)-1) > 0.005 {
			b.check(fmt.Errorf("gpsbabel kept %d points, and should keep about %d", points, in.want.Points))
		}
		return t
	})
	b.row("peer: gpsbabel and `COPY`, "+b.shiftsTitle(in), t)
	b.note("%s ran as two loops, each over half of the files: `%s`, the whole loop piped into one `%s`. "+
		"It wrote %d rows of latitude, longitude and time, with no owner, into a table with no index; crumbs kept %d points.",
		b.firstLine("gpsbabel", "-V"), gpsbabelLine, copyLine, points, in.want.Points)
	return t
}

// ogr2ogr is so slow that one run says enough.
func (b *bench) ogr2ogr() {
	if !b.peers {
		return
	}
	in := b.shifts()
	ours := b.firstImport(in)
	b.emptyDatabase()
	b.run(b.sql("CREATE TABLE public.fixes (wkb_geometry bytea, time timestamptz)"))
	peer := b.timed(b.twoAtATime("for file; do "+ogr2ogrLine+"; done", in)...)
	b.expectRows("fixes WHERE wkb_geometry IS NOT NULL AND time IS NOT NULL", b.sized(shiftFiles)*shiftFixes)
	b.row("peer: ogr2ogr, "+b.shiftsTitle(in)+", one run", peer, verdict{result: "crumbs is " + speedup(ours, peer, "this").result})
	b.note("ogr2ogr (%s) ran as two loops, each over half of the files: `%s`. "+
		"It does not thin a track, so it wrote the position and time of every fix, into a table with no index and without PostGIS.",
		b.firstLine("ogr2ogr", "--version"), ogr2ogrLine)
}

func (b *bench) zones() {
	in := b.shifts()
	given := b.firstImport(in)
	in.flags = []string{"--employee-from-folder"}
	found := b.firstImport(in)
	extra := found.wall - given.wall
	b.row(b.shiftsTitle(in)+", zones from positions", found,
		verdict{seconds(extra) + " more than with `--timezone`", "under 1 s more", extra < time.Second})
}
