// Package scenario runs the testscript scenarios of the top-level testdata.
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
//	records ['OP PATH'...]
//		The last stdout must be exactly these file records, in any order.
//		An error record is written 'error'; a path that is not plain text is
//		quoted as in Go.
//	as-saved FILE
//		The last stdout must be the JSON lines of the file, in any order. Each may
//		have more fields, as the records of a later release do.
//	[!] same RSYNC-ARGUMENTS...
//		`rsync -aniH --delete RSYNC-ARGUMENTS` must print nothing.
//	backdate PATH...
//		Give everything at and under the paths the archive's time again.
//	await-text FILE PATTERN
//		Wait until the file exists and matches the regular expression.
//	await-sh LINE...
//		Run the line as sh does, again and again, until it succeeds. Its stdout is dropped.
//	start NAME LINE...
//		Run the line as sh does, but in the background and in a process group of
//		its own. It writes to $WORK/NAME.out and $WORK/NAME.err.
//	signal NAME INT|TERM|KILL|STOP|CONT
//		Signal all its processes, as Ctrl-C does. It must not have ended.
//	ended NAME STATUS
//		Wait for its end, which must have that exit status. stdout and stderr are then its own.
//	expand FILE...
//		Replace the variables in the files.
//
// # Keeping --until-quiet from ending
//
// A writer can't be relied on for that, since a busy machine may stall it for the
// whole quiet time. So scenarios put a file named anchor in the source, and drop its
// records with `grep --line-buffered -v anchor`. The sides then differ until it is removed.
//
// # Walking a grammar
//
// The scenarios named every-flag show that each flag of a command does something.
//
//	job LINE...
//		Set the line of bash that effect and walked run. "$@" marks the flag's place.
//	[!] effect FLAG [WORD...] PATTERN
//		Run the job with these words and without. What it prints, `status N` and
//		the logs of the HTTP proxies must match PATTERN only with them, or after
//		"!" only without. A warning of no effect, or a usage error, is a failure.
//	walked COMMAND [SUBCOMMAND]
//		Every flag in the command's --describe, or a front end's --help, must have
//		had its effect since the last walked, unless docs/arguments.md says that
//		it never has one. So must "--", or else the job must refuse words after it.
//		In the job, each flag with an empty value must be refused or warned of.
//
// # Examples from the manual
//
//	example FILE PAGE:HEADING:N [OLD=NEW...]
//		Write the Nth code block under that heading of the README or a page of
//		docs/ to FILE, as a script: recipes.md:retry-what-failed:2. Each OLD is
//		replaced, and then the manual's usual places: /srv/ and /mnt/ are in
//		$WORK, and /opt/syncpipe/bin holds the commands; db1, db2 and shop are
//		$SOURCE, $TARGET and $DB; http://old:9200, http://new:9200 and logs are
//		$SOURCE, $TARGET and $IX-logs. Any other URL or absolute path is an error.
//		A block that starts with "$ " is a transcript, and is run at once, on a
//		terminal: each command must succeed and print the lines shown, in any
//		order and with any durations. Every block must be named by some scenario,
//		or be listed as untested in general/manual_test.go.
//	workers
//		Start sshd for GNU parallel. Its logins have $WORK/.sshd for a home, and
//		a foreign batch on their PATH. Give them $WORKER_BIN for the commands.
//	kill-half-way SIGNAL SCRIPT
//		Run a script that spreads parts.txt over four slots at two logins, and
//		signal it when job.log shows four parts done and four are under way.
//	resumed
//		All eight must now be done, and only those last four have run twice.
package scenario
