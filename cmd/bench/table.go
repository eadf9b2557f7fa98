package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

const tableHead = "| work | time | CPU | peak memory | result | target |\n|---|--:|--:|--:|---|---|"

// verdict is how a timing compares. It may have a result and no target.
type verdict struct {
	result, target string
	met            bool
}

func ratio(a, b timing) float64 { return a.wall.Seconds() / b.wall.Seconds() }

func speedup(ours, other timing, name string) verdict {
	return verdict{result: fmt.Sprintf("%.1fx as fast as %s", ratio(other, ours), name)}
}

func growth(ours, other timing, name string) verdict {
	return verdict{result: fmt.Sprintf("%.2fx the time of %s", ratio(ours, other), name)}
}

// faster and within have nothing to say if the other was not run.
func faster(ours, other timing, name string, least float64) verdict {
	if other.wall == 0 {
		return verdict{}
	}
	return verdict{speedup(ours, other, name).result, fmt.Sprintf("%gx", least), ratio(other, ours) >= least}
}

func within(ours, other timing, name string, most float64) verdict {
	if other.wall == 0 {
		return verdict{}
	}
	return verdict{growth(ours, other, name).result, fmt.Sprintf("within %gx", most), ratio(ours, other) <= most}
}

func seconds(d time.Duration) string {
	if d.Abs() < time.Second {
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func megabytes(n int64) string { return fmt.Sprintf("%.0f MB", float64(n)/1e6) }

func (b *bench) row(work string, t timing, verdicts ...verdict) {
	if b.err != nil {
		return
	}
	var results, targets []string
	for _, v := range verdicts {
		if v.result != "" {
			results = append(results, v.result)
		}
		switch {
		case v.target == "":
		case b.small:
			targets = append(targets, v.target+": not judged")
		case v.met:
			targets = append(targets, v.target+": met")
		default:
			targets = append(targets, v.target+": **missed**")
		}
	}
	b.printRow(work, seconds(t.wall), seconds(t.cpu), megabytes(t.peakBytes), strings.Join(results, "; "), strings.Join(targets, "; "))
}

func (b *bench) printRow(cells ...string) {
	if !b.tableBegun {
		b.tableBegun = true
		fmt.Println(tableHead)
	}
	fmt.Println("|", strings.Join(cells, " | "), "|")
}

// note adds to the method that is printed below the table.
func (b *bench) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); b.err == nil && !slices.Contains(b.notes, text) {
		b.notes = append(b.notes, text)
	}
}

func (b *bench) firstLine(c ...string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(b.run(c).stdout), "\n")
	return line
}

func (b *bench) printMethod() {
	b.note("Times are of whole commands, each after a checkpoint: the median of %d unless the row says otherwise. "+
		"A first import goes into a migrated, empty database. Every result was checked against counts known from the input.", b.repeats)
	b.note("CPU and peak memory (rusage) are those of the command and the programs that it waited for, not of a running server. "+
		"The peak is that of its largest process in any run, and cannot read below about %s.", megabytes(b.timed(command{"true"}).peakBytes))
	b.note("%s, %d cores, %s of memory, %s/%s.", b.processor(), runtime.NumCPU(), b.memory(), runtime.GOOS, runtime.GOARCH)
	b.note("%s; PostgreSQL %s on the same cores, over a socket, with %s.", b.firstLine(b.binary, "--version"), b.admin("SHOW server_version"),
		b.admin(`SELECT string_agg(name || '=' || current_setting(name), ', ' ORDER BY name) FROM pg_settings
			WHERE name IN ('fsync', 'synchronous_commit', 'full_page_writes', 'wal_level', 'shared_buffers', 'max_wal_size')`))
	fmt.Println("\n- " + strings.Join(b.notes, "\n- "))
}

func (b *bench) processor() string {
	if runtime.GOOS == "darwin" {
		return b.firstLine("sysctl", "-n", "machdep.cpu.brand_string")
	}
	return procField("/proc/cpuinfo", "model name")
}

func (b *bench) memory() string {
	var size float64
	if runtime.GOOS == "darwin" {
		_, _ = fmt.Sscan(b.firstLine("sysctl", "-n", "hw.memsize"), &size)
		return fmt.Sprintf("%.0f GiB", size/(1<<30))
	}
	_, _ = fmt.Sscan(procField("/proc/meminfo", "MemTotal"), &size)
	return fmt.Sprintf("%.0f GiB", size/(1<<20))
}

func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	if match := regexp.MustCompile(name + `\s*:\s*(.*)`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return "unknown " + name
}
