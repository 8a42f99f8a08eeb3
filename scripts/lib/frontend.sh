# shellcheck shell=bash
# What the front ends share: finding the programs, and seeing a pipeline to its end.

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 2
}

# warn MESSAGE... says nothing if the front end has set $quiet.
warn() {
	[[ -n ${quiet:-} ]] || printf '%s: warning: %s\n' "${0##*/}" "$*" >&2
}

# warn_twice OPTION
warn_twice() {
	warn "$1 is given twice; the last one counts, and the other has no effect"
}

# answer QUESTION WORK SCRIPT_DIR PROGRAM answers -h, --help or --version, if QUESTION is one, and
# exits. WORK is empty unless the command line names a job too. Then -h is a mistake: it is the
# host to mysql, and --human-readable to rsync.
answer() {
	local bin
	[[ -n $1 ]] || return 0
	[[ -z $2 || $1 != -h ]] || die "-h prints the help and does no work, so it takes no $2 (see --help)"
	[[ -z $2 ]] || warn "beside --help or --version the other arguments have no effect; nothing was done"
	[[ $1 == --version ]] || { usage && exit; }
	bin=$(programs_dir "$3" "$4") || exit
	exec "$bin/$4" --version
}

# require_count OPTION VALUE
require_count() {
	[[ $2 =~ ^[1-9][0-9]{0,8}$ ]] || die "$1 needs a whole number from 1 up, not '$2'"
}

# programs_dir SCRIPT_DIR PROGRAM... prints the absolute directory that holds every PROGRAM.
# PATH is never searched: the system's own batch would run records as shell commands.
programs_dir() {
	local home=$1 dir program
	shift
	if [[ -n ${SYNCPIPE_BIN:-} ]]; then
		for program; do
			[[ -f $SYNCPIPE_BIN/$program && -x $SYNCPIPE_BIN/$program ]] ||
				die "SYNCPIPE_BIN is $SYNCPIPE_BIN, which has no program $program"
		done
		CDPATH='' cd -- "$SYNCPIPE_BIN" && pwd
		return
	fi
	for dir in "$home" "${home%/*}/bin"; do
		for program; do
			# Go writes the package path into a binary, so ours can be told without running a stranger.
			LC_ALL=C grep -qsF "syncpipe/cmd/$program" "$dir/$program" || continue 2
		done
		printf '%s\n' "$dir"
		return
	done
	die "cannot find syncpipe's programs ($*) in $home or ${home%/*}/bin;" \
		"build them with 'go build -o bin/ ./cmd/...', or set SYNCPIPE_BIN to their directory"
}

# hold_signals comes just before a pipeline is started, and keeps a signal for wait_for_stages.
# Else one in between would end the script, and leave the stages running.
hold_signals() {
	trap 'held=130' INT
	trap 'held=143' TERM
}

# wait_for_stages sets $status to that of the pipeline that was just started with & under pipefail,
# and after a signal $signal_status to 128 plus its number. The pipeline runs in the background because bash
# holds back traps during a foreground command.
wait_for_stages() {
	last=$! woken=yes
	# A pipeline that has ended already, as after a usage error, is no longer the current job.
	finder=$(jobs -p %% 2>/dev/null) || finder=$last
	trap 'relay_signal INT 130' INT
	trap 'relay_signal TERM 143' TERM
	trap 'relay_signal HUP 129' HUP
	# As TERM: a background command ignores INT until it asks for it.
	[[ -z ${held:-} ]] || relay_signal TERM "$held"
	while [[ -n $woken ]]; do
		woken='' status=0
		wait "$last" || status=$?
	done
}

# await_pipeline is wait_for_stages, but exits after a signal.
await_pipeline() {
	wait_for_stages
	[[ -z ${signal_status:-} ]] || exit "$signal_status"
}

# finish_pipeline WORST_SUCCESS awaits it, and exits with its status up to WORST_SUCCESS (1 under a
# finder's --exit-code, else 0), or else with 2. A stage's 141 only echoes trouble further down.
finish_pipeline() {
	await_pipeline
	exit $((status <= $1 ? status : 2))
}

# relay_signal NAME STATUS runs inside wait_for_stages. The stages may have had the signal too, and
# a second one would cut a batch short. So the first stops only the finder, and the rest drain.
relay_signal() {
	local stages=("$finder")
	[[ -z ${signal_status:-} ]] || stages+=("$last")
	signal_status=$2 woken=yes
	if [[ $1 == INT && -t 2 ]]; then
		return 0 # the terminal has told every stage; in a trap, a bare return has the status from before it
	fi
	kill -s "$1" "${stages[@]}" 2>/dev/null || true
}
