package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// command is a program with its arguments.
type command []string

func (c command) with(args ...string) command { return slices.Concat(c, args) }

// timing is what a command cost. cpu and peakBytes cover the processes that it
// waited for, and so not a server that was already running.
type timing struct {
	wall, cpu time.Duration
	peakBytes int64
	stdout    string
}

// run runs the commands side by side, until the last has ended.
func (b *bench) run(commands ...command) (t timing) {
	if b.err != nil {
		return t
	}
	var started []*exec.Cmd
	outputs := make([]struct{ stdout, stderr bytes.Buffer }, len(commands))
	start := time.Now()
	for i, c := range commands {
		process := exec.CommandContext(b.ctx, c[0], c[1:]...)
		process.Env, process.Stdout, process.Stderr = b.environment(), &outputs[i].stdout, &outputs[i].stderr
		if b.check(process.Start()); b.err != nil {
			break
		}
		started = append(started, process)
	}
	for i, process := range started {
		if err := process.Wait(); err != nil {
			b.check(fmt.Errorf("%.300s: %w\n%.2000s%.2000s", process, err, &outputs[i].stderr, &outputs[i].stdout))
			continue
		}
		state := process.ProcessState
		t.cpu += state.UserTime() + state.SystemTime()
		t.peakBytes = max(t.peakBytes, peakBytes(state))
		t.stdout += outputs[i].stdout.String()
	}
	t.wall = time.Since(start)
	if b.verbose {
		fmt.Fprintf(os.Stderr, "%9s  %.300s\n", seconds(t.wall), strings.Join(commands[0], " "))
	}
	return t
}

// environment keeps the user's own settings, and so their data, out of the run.
func (b *bench) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "CRUMBS_") && !strings.HasPrefix(entry, "CRUMBS_PG_BIN=")
	})
	if b.db.url != "" {
		inherited = append(inherited, "CRUMBS_DATABASE_URL="+b.db.url)
	}
	return append(inherited, "CRUMBS_DATA_DIR="+b.scratch)
}

func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// timed is run on a settled machine, so that no command pays for another's writes.
func (b *bench) timed(commands ...command) timing {
	b.admin("CHECKPOINT")
	// Linux starts a child's peak memory at its parent's, so ours is reset.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	return b.run(commands...)
}

// median gives the middle one of n runs, with the highest peak of them all.
func median(n int, run func(i int) timing) timing {
	runs := make([]timing, n)
	var peak int64
	for i := range runs {
		runs[i] = run(i)
		peak = max(peak, runs[i].peakBytes)
	}
	slices.SortFunc(runs, func(a, b timing) int { return cmp.Compare(a.wall, b.wall) })
	middle := runs[n/2]
	middle.peakBytes = peak
	return middle
}
