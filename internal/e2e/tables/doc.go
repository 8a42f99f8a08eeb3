// Package tables tests tblhash, apply mysql and db-sync from outside.
//
// The scenarios in testdata/tblhash, apply-mysql, db-sync and *-tables run from
// one MariaDB server to another. Where column types, DDL or an engine's own behaviour
// matter, a `pairings` line asks for more pairings of source and target. To run one
// scenario on one of its pairings:
//
//	go test ./internal/e2e/tables -run TestScenarios/tblhash/8.4-mariadb/basics -v
//
// SYNCPIPE_TEST_PAIRINGS takes the same words as that line, and overrides it for every
// test: "all" is the whole matrix, and "8.4-5.7" that pairing alone. -short means "one".
// A scenario whose line spells out a pairing never runs on others than its own.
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
//	$SOURCE_CLIENT, $TARGET_CLIENT the path of that client
//	mysqldump-source, -target      the same for the server's own dump of $DB
//	[source:F], [target:F]         conditions; F is mariadb, mysql (any release), 5.7, 8.4 or 9.6
//	[given]                        the servers are existing ones, whose sockets are unknown
//
// Below, SIDE is source, target or both. SQL is words, or `-f FILE`, and may be
// several statements. It runs in $DB at UTC, past any proxy. In it $DB is
// expanded even between quotes, and `FROM SEQ(N)` is a table whose column n
// counts from 1 to N. Inside single quotes testscript reads two as one, so
// write SQL's strings in double quotes.
//
//	pairings one|same|each|main|all|SOURCE-TARGET...
//		Run on these. one is mariadb-mariadb, and same adds 8.4-8.4. To those two,
//		each adds 5.7-5.7 and 9.6-9.6, main adds mariadb-8.4 and 8.4-mariadb, and
//		all adds all four. Any other is spelled out, as in 8.4-5.7.
//	[!] sql SIDE SQL
//		Run it on a new connection. Rows go to stdout, a line each, with a
//		space between values. With "!" it must fail, and the error is stderr.
//	await SIDE SQL
//		Repeat it until it returns something other than 0, NULL or no row.
//	session source|target NAME [-start] SQL
//	session source|target NAME -wait|-end
//		Run it on a connection that stays open, with its locks, until -end.
//		-start leaves it running, and -wait waits for it to succeed.
//	account SIDE VARIABLE PASSWORD [PRIVILEGES]
//		Create an account with these privileges (default ALL) on $DB, and put
//		its name in the variable.
//	rows ['OP TABLE COLUMN=JSON...'...]
//		The last stdout must be exactly these records, in any order, with
//		"$DB." left out: 'delete t a=1 b="x"', 'update t k="a" was k="A"',
//		'table t', 'error', and without a key 'create t a=1 b=null copies=2'.
//	[!] equal [-except COLUMN,...] TABLE[=TARGET-TABLE]...
//		Read each table of $DB whole on both sides, with none of the
//		product's code: they must hold the same rows in the source's columns.
//	repair TBLHASH-ARGUMENTS...
//		`tblhash $SOURCE $TARGET ARGUMENTS | batch -n 1000 | apply mysql
//		--delete $TARGET` must find a difference and succeed, and tblhash
//		then find nothing.
//	changed [TBLHASH-ARGUMENTS...]
//		The same pipeline with `--state` must succeed, and a second check
//		then find nothing. stdout and stderr are the first one's, without the
//		round records. The default argument is "$DB.*".
//	mysqld SIDE [log] [tls] [FLAG...]
//	mysqld SIDE stop|restart
//		Swap the shared server for a new one of the same flavour, with an
//		empty $DB. stop kills it; restart brings it back on its port. log
//		gives it a binary log in row format. tls writes
//		ca.pem, other-ca.pem, client.pem and client-key.pem to tls/.
//	replica gtid|files [through] [FLAG...]
//		Swap both servers for new ones with binary logs, and make the target a
//		replica of the source, with "through" by way of a third server, $MIDDLE.
//		The FLAGs are for the target.
//	replica VERB
//		delay SECONDS                hold the target's changes back
//		stop, start                  its replication
//		received                     wait until its relay log has all
//		behind                       wait until it reports a lag of a second or more
//		caught-up                    wait until it has all, and see that it runs
//		clean                        that, and it must have logged nothing of its own
//		leaf                         give the target a replica, $LEAF
//		other                        give it a second channel, from an unrelated $OTHER
//		drift SQL                    run SQL on it, past its binary log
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
// SYNCPIPE_TEST_REPLICA_RUNS is how often TestReplicaUnderLoad repairs its replica; the default is 2.
//
// Go tests reach the same servers through forEachPairing, serverPair.newDatabase
// and useServers.
package tables
