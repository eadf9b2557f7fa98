package lifecycle_test

import (
	"os"
	"slices"
)

const inboxName, unmountedName = "inbox", "unmounted"

func init() {
	register(
		step{name: "run", weight: 8, do: (*site).run},
		step{name: "retry the failed files", weight: 4, when: canRetry, do: func(s *site) {
			s.runWith(s.failedFiles(), "--retry")
		}},
		step{name: "unmount the inbox", weight: 3, when: isMounted, do: (*site).unmount},
		step{name: "remount the inbox", weight: 12, when: func(s *site) bool { return !s.mounted }, do: (*site).remount},
		step{name: "discard a file", weight: 3, when: func(s *site) bool { return s.mounted && len(s.failedFiles()) > 0 }, do: (*site).discard},
	)
}

func isMounted(s *site) bool { return s.mounted }

// inboxDir is where the inbox's files are, whether or not crumbs can see them.
func (s *site) inboxDir() string {
	if s.mounted {
		return s.path(inboxName)
	}
	return s.path(unmountedName)
}

// canRetry passes over the states in which the model cannot tell whether a run's purge leaves a file to retry.
func canRetry(s *site) bool {
	failed := s.failedFiles()
	return s.mounted && len(failed) > 0 && len(filter(failed, s.mustStay)) == len(failed)
}

func (s *site) run() { s.runWith(nil) }

func (s *site) runWith(retried []*file, flags ...string) {
	s.crumbs([]int{0, 3, 4}, append([]string{"run", "--inbox", inboxName}, flags...)...)
	s.destroyDue()
	s.purgeJob = s.now
	if s.strayInbox = !s.mounted; s.mounted {
		s.importInbox()
		s.retry(retried)
		s.judgeFilesJustRead()
	}
	s.checkInbox()
}

func (s *site) unmount() {
	s.must(os.Rename(s.path(inboxName), s.path(unmountedName)))
	s.mounted = false
}

func (s *site) remount() {
	s.note("remount")
	s.must(os.RemoveAll(s.path(inboxName)))
	s.must(os.Rename(s.path(unmountedName), s.path(inboxName)))
	if s.strayInbox {
		s.crumbs([]int{0}, "inbox", "forget", inboxName, "--yes")
	}
	s.mounted, s.strayInbox = true, false
}

func (s *site) failedFiles() []*file {
	paths := s.locate()
	return filter(s.files, func(f *file) bool { return s.isInFailed(paths[f.name]) })
}

func (s *site) discard() {
	f := pick(s, s.failedFiles()...)
	s.crumbs([]int{0}, "inbox", "discard", s.locate()[f.name], "--yes", "--include-held")
	if path, there := s.locate()[f.name]; there {
		s.t.Fatalf("%s is still there", path)
	}
	s.files = slices.DeleteFunc(s.files, func(other *file) bool { return other == f })
}
