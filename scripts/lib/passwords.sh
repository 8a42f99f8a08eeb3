# shellcheck shell=bash
# A front end asks for a password itself, because each stage that needs it would ask again.

# ask_password VARIABLE WHAT exports the answer.
ask_password() {
	local answer
	(: </dev/tty) 2>/dev/null || die "there is no terminal to ask for the $2; set $1"
	IFS='' read -rs -p "${0##*/}: $2: " answer <>/dev/tty 2>&0 || die "no $2 was given"
	echo >/dev/tty
	export "$1=$answer"
}

# files_ask VARIABLE OPTION DBSYNC_INI [MY_CNF GROUP_SUFFIX] succeeds if the files would make the stages ask:
# VARIABLE is unset, and the line for OPTION that ranks highest has no value.
files_ask() {
	[[ -z ${!1+set} && $(option_lines "$2" "${4:-}" client "${5:-}" && option_lines "$2" "$3") == *bare ]]
}

# option_lines OPTION FILE [SECTION SUFFIX] prints "bare" or "set" for each line that names OPTION.
# A pipe is left alone, since reading would use it up. The stages refuse a file past 4 MiB, so no more is read.
option_lines() {
	[[ -f $2 && -r $2 ]] || return 0
	# Like the stages, this reads past a byte order mark, UTF-16 and lone carriage returns.
	head -c $((4 << 20)) <"$2" | LC_ALL=C tr -d '\000\273\277\357\376\377' | LC_ALL=C tr '\r' '\n' | LC_ALL=C awk -v option="$1" -v wanted="${3:-}" -v suffix="${4:-}" '
		{ $0 = tolower($0); sub(/[;#].*/, ""); gsub(/[ \t\r]/, "") }
		/^\[/ { section = $0 }
		wanted != "" && section != "[" wanted "]" && section != "[" wanted tolower(suffix) "]" { next }
		$0 == option { print "bare" }
		index($0, option "=") == 1 { print "set" }'
}
