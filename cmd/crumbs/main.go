// Command crumbs loads location trails into PostgreSQL, destroys them on time,
// and proves that it did.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"crumbs/model/redact"
)

// version is set by the build.
var version = "dev"

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A reader such as head must not end crumbs before it has stopped its server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a := &app{stdout: &output{to: os.Stdout}, stderr: redact.Escaping{To: os.Stderr}, lookupEnv: os.LookupEnv}
	code := a.execute(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}

// tuneCollector lets a small heap grow in peace, and holds a large one in. That
// is mostly points, which cost the collector nothing to scan.
func tuneCollector() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(300)
		debug.SetMemoryLimit(176 << 20)
	}
}
