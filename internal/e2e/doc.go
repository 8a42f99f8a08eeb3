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
//		or be listed as untested in docs_markdown_test.go.
//	workers
//		Start sshd for GNU parallel. Its logins have $WORK/.sshd for a home, and
//		a foreign batch on their PATH. Give them $WORKER_BIN for the commands.
//	kill-half-way SIGNAL SCRIPT
//		Run a script that spreads parts.txt over four slots at two logins, and
//		signal it when job.log shows four parts done and four are under way.
//	resumed
//		All eight must now be done, and only those last four have run twice.
//
// # Table scenarios
//
// Those in testdata/tblhash, apply-mysql, db-sync and *-tables run once for each
// pairing of source and target: mariadb-mariadb (the only one under -short),
// 8.4-8.4, mariadb-8.4 and 8.4-mariadb. To run one on one pairing:
//
//	go test ./internal/e2e -run TestScenarios/tblhash/8.4-mariadb/basics -v
//
// The servers start when first needed and are shared. The source runs at +05:30
// and the target at -08:00. To use two existing servers instead, set
// SYNCPIPE_TEST_SOURCE and SYNCPIPE_TEST_TARGET to their host:port, and
// SYNCPIPE_TEST_USER and SYNCPIPE_TEST_PASSWORD to an account that may do
// anything on both. The tests create and drop databases and accounts there, with
// names that start with "lab" and eight random characters.
//
// A scenario starts with:
//
//	$SOURCE, $TARGET               host:port; also $SOURCE_SOCKET, $TARGET_SOCKET
//	$DB                            an empty database on both; any ${DB}_more is dropped with it
//	$DB_USER, $DB_PASSWORD         an account with all privileges, which $HOME/.my.cnf holds
//	mysql-source, mysql-target     on PATH: the command-line client, logged in and using $DB
//	[source:F], [target:F]         conditions; F is mariadb, mysql (any release), 5.7, 8.4 or 9.6
//	[given]                        the servers are existing ones, whose sockets are unknown
//
// Below, SIDE is source, target or both. SQL is words, or `-f FILE`, and may be
// several statements. It runs in $DB at UTC, past any proxy. In it $DB is
// expanded even between quotes, and `FROM SEQ(N)` is a table whose column n
// counts from 1 to N. Inside single quotes testscript reads two as one, so
// write SQL's strings in double quotes.
//
//	pairings one|same|main|all|SOURCE-TARGET...
//		Run on these instead: mariadb-mariadb; that and 8.4-8.4; the usual
//		four; those, 5.7-5.7 and 9.6-9.6; or any other, such as 8.4-5.7.
//	[!] sql SIDE SQL
//		Run it on a new connection. Rows go to stdout, a line each, with a
//		space between values. With "!" it must fail, and the error is stderr.
//	await SIDE SQL
//		Repeat it until it returns something other than 0, NULL or no row.
//	await-text FILE PATTERN
//		Wait until the file exists and matches the regular expression.
//	session source|target NAME [-start] SQL
//	session source|target NAME -wait|-end
//		Run it on a connection that stays open, with its locks, until -end.
//		-start leaves it running, and -wait waits for it to succeed.
//	account SIDE VARIABLE PASSWORD [PRIVILEGES]
//		Create an account with these privileges (default ALL) on $DB, and put
//		its name in the variable.
//	expand FILE...
//		Replace the variables in the files.
//	rows ['OP TABLE COLUMN=JSON...'...]
//		The last stdout must be exactly these records, in any order, with
//		"$DB." left out: 'delete t a=1 b="x"', 'update t k="a" was k="A"',
//		'table t', 'error'.
//	[!] equal [-except COLUMN,...] TABLE[=TARGET-TABLE]...
//		Read each table of $DB whole on both sides, with none of the
//		product's code: they must hold the same rows in the source's columns.
//	repair TBLHASH-ARGUMENTS...
//		`tblhash $SOURCE $TARGET ARGUMENTS | batch -n 1000 | apply mysql
//		--delete $TARGET` must succeed, and tblhash then find nothing.
//	mysqld SIDE [tls] [FLAG...]
//	mysqld SIDE stop|restart
//		Swap the shared server for a new one of the same flavour, with an
//		empty $DB. stop kills it; restart brings it back on its port. tls
//		writes ca.pem, other-ca.pem, client.pem and client-key.pem to tls/.
//	proxy SIDE [VERB]
//		Put a proxy in front of the server, if there is none yet, and its
//		address in $SOURCE or $TARGET. BYTES count what the server sends, over
//		all connections. The verbs:
//		latency MS, bandwidth KB/S   slow each connection
//		stall-after BYTES            from now; hold the rest back until heal
//		stalled                      wait until something is held back
//		reset-after BYTES            from now; then drop one connection
//		lose-after BYTES             from now; then drop every connection
//		reset                        drop the open connections now
//		down                         that, and refuse new ones
//		heal                         end every fault
//		sent-under BYTES             it must have carried less in all
//
// Go tests reach the same servers through forEachPairing, serverPair.newDatabase
// and workspace.useServers.
//
// # Index scenarios
//
// Those in testdata/esdump, apply-es, ela and *-indices run forward, from
// OpenSearch 2.19 to 3.5. One with the line `both-directions` also runs backward,
// except under -short. The conditions are [forward], [backward], and such as
// [source:elasticsearch] or [target:opensearch-3]. To run one:
//
//	go test ./internal/e2e -run TestScenarios/esdump/forward/basics -v
//
// The two nodes start when first needed and are shared. To use two existing
// clusters instead, Elasticsearch too, set SYNCPIPE_TEST_SOURCE_URL and
// SYNCPIPE_TEST_TARGET_URL; they may hold an account, and SSL_CERT_FILE may name
// an authority. The scenarios make their data without types, which takes
// Elasticsearch 7 or later.
//
// A scenario starts with:
//
//	$SOURCE, $TARGET   URLs without a slash at the end
//	$IX                "lab" and eight random characters. Indices whose names hold it
//	                   are removed at the end, as are data streams, templates and
//	                   pipelines whose names start with it.
//
// Below, SIDE is source, target or both, and an INDEX of logs is short for
// $IX-logs. es, put, fill and equal go past any proxy. es and proxy expand $IX
// even in quotes and files. await-text and expand are as for tables.
//
//	[!] es SIDE METHOD PATH [BODY... | -f FILE]
//		Send it. The answer is stdout. With "!" its status must be 300 or more.
//	fill SIDE INDEX N [shards=1] [from=1] [pad=0]
//		Create the index if it is missing, add {"n":7,"text":"doc 7"} under the
//		id 7 for each number up to N, and refresh. pad adds spaces to the text.
//	put SIDE INDEX ID[@ROUTING] JSON [ID[@ROUTING] JSON]...
//		Write these documents, and don't refresh.
//	docs ['OP INDEX ID [routing=R] [old_routing=R]'...]
//		The last stdout must be exactly these records, in any order, with "$IX-"
//		left out. The other kinds are 'index logs' and 'error'.
//	[!] equal INDEX[=TARGET-INDEX]...
//		Refresh and read both sides whole, with none of the product's code: they
//		must hold the same ids, routings and values, numbers by exact value.
//	repair INDEX[=TARGET-INDEX] [ESDUMP-FLAG...]
//		`esdump | batch -n 1000 | apply es --create --delete` must succeed, and
//		esdump then find nothing.
//	proxy SIDE [VERB]
//		Put an HTTP proxy in front of the cluster, if there is none yet, and its
//		URL in $SOURCE or $TARGET. A SIDE of source2 makes another, in $SOURCE2.
//
// A proxy sees a request as one line, `METHOD URI BODY | Header: value | ...`,
// and counts a rule's matches from when it was made. Its verbs:
//
//	tls [mutual]             first only; writes tls/ as mysqld does
//	under /PATH              first only; show the cluster under that path
//	on WHICH PATTERN FAULT   for those matches: 2, 2-4, 2- or all
//	FAULT                    for every request
//	held, release            wait until the latest hold has caught one; end it
//	heal                     remove every rule
//	down, up                 drop and refuse connections; listen again
//	log                      print `STATUS LINE` for each request since the last log
//	cleared                  scrolls must have been opened, and all of them cleared
//
// The faults:
//
//	refuse STATUS            answer so; the cluster sees nothing
//	lose STATUS              pass it on, then answer so
//	drop, cut                pass it on, then hang up before or amid the answer
//	rewrite PATTERN TEXT     replace matches in the answer; ${1} is a group
//	lose-shard               one shard fewer is successful, and none has failed
//	lose-hit                 take the first hit out of the page
//	time-out                 set timed_out
//	reject-items STATUS IDS  fail the _bulk items whose ids match; pass on the rest
//	limit BYTES              answer 413 to a longer body
//	account USER PASSWORD    answer 401 without this account
//	header NAME VALUE        answer 401 without this header
//	hold, hold-answer        keep the request, or its answer, until release
//
// Go tests reach the same clusters through forEachDirection or forward.clusters,
// then clusterPair.newPrefix, clusterPair.firstDifference and workspace.useClusters.
package e2e
