package private

import "path/filepath"

// A purge switches to a new WAL segment, which fills the rest of the old one with
// zeros. Small segments make that cheap, but smaller ones than this slow bulk loads.
const walSegmentMB = "4"

// fixedSettings go on the command line, where no configuration file or ALTER SYSTEM
// can undo them.
var fixedSettings = []string{
	"listen_addresses=",
	"port=" + port,
	// Relative to the data directory, so the path's length does not matter.
	"unix_socket_directories=..",
	"unix_socket_permissions=0700",
	"cluster_name=crumbs",

	// Old WAL is removed, never renamed for reuse with its rows still in it, and
	// nothing can ask for it to be kept.
	"wal_recycle=off",
	"wal_level=minimal",
	"max_wal_senders=0",
	"max_replication_slots=0",
	"wal_keep_size=0",
	"archive_mode=off",

	// Errors can quote rows, so only fatal ones are logged, without their statement and context.
	"log_min_messages=fatal",
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
	"log_statement=none",
	"log_destination=stderr",
	"logging_collector=off",

	// After a crash, Start must remove orphan files before anyone connects.
	"restart_after_crash=off",
}

// tuning goes into a new cluster's postgresql.conf, and is the operator's to change.
const tuning = `
# Set by crumbs, for bulk loads of large JSONB rows.
shared_buffers = 128MB
wal_buffers = 16MB
wal_init_zero = off               # segments are never reused, so each would be written twice
max_wal_size = 2GB
max_locks_per_transaction = 256   # pg_dump locks every daily partition at once
jit = off                         # compiling a plan over many partitions takes longer than running it
`

func (r *runner) serverArgs() []string {
	args := []string{"-D", filepath.Join(r.pathForServer(), pgData)}
	for _, setting := range fixedSettings {
		args = append(args, "-c", setting)
	}
	return args
}
