// Package e2e tests the built commands from outside, against real servers.
//
// Every folder of the top-level testdata holds testscript scenarios. To run one:
//
//	go test ./internal/e2e -run TestScenarios/apply/delete-gate -v
//
// -short leaves out the slow tests. A test that lacks root, FUSE or a program
// is skipped, unless CI=true: then it fails.
//
// # Scenarios
//
// The commands and scripts/ come first on PATH. The files of the archive, and
// their folders, all start with the same time in the past, so two of equal size
// look alike until one is touched. Those that start with "#!" are executable.
//
// Beside testscript's own commands there are:
//
//	sh LINE...
//		Join the words and run them with `bash -o pipefail`; they must succeed.
//		testscript takes off single quotes and expands $NAME outside them, so
//		quote for the shell with double quotes.
//	status N LINE...
//		Like sh, but the exit status must be exactly N.
//	as-user
//		Give $WORK to an ordinary user, who from here on runs sh, status, same
//		and the sessions of servers started later. exec is not affected.
//	need root|fuse|PROGRAM...
//		Skip the rest unless all of these are at hand.
//	sshd [stop]
//		Start an sshd, and put an ssh that reaches it first on PATH:
//		127.0.0.1:$WORK/dst is then a remote path. Its log is $SSHD_LOG.
//	rsyncd [stop]
//		Start an rsync daemon that serves $WORK as the URL $RSYNCD.
//	tmpfs DIR SIZE
//		Mount a file system of that size (64k, 1m) on a new DIR. Needs root.
//	caseblind BACKING DIR
//		Show BACKING at a new DIR that ignores case, as macOS does. Needs FUSE.
//	records ['OP PATH'...]
//		The last stdout must be exactly these file records, in any order.
//		An error record is written 'error'; a path that is not plain text is
//		quoted as in Go.
//	[!] same RSYNC-ARGUMENTS...
//		`rsync -aniH --delete RSYNC-ARGUMENTS` must print nothing.
//	backdate PATH...
//		Give everything at and under the paths the archive's time again.
package e2e
