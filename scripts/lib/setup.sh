# shellcheck shell=bash
# How demo, test and bench get what they need. Source it from the root of the checkout.

cache_dir=${SYNCPIPE_CACHE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/syncpipe}
[[ $cache_dir == /* ]] || cache_dir=$PWD/$cache_dir

# Servers live in sbin, which an ordinary user's PATH lacks; Go's own installer doesn't touch PATH.
PATH=$PATH:/usr/sbin:/sbin:/usr/local/go/bin:$cache_dir/tools/bin

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 2
}

have() {
	command -v "$1" >/dev/null
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif ! have sudo; then
		return 1
	elif [[ -t 0 ]]; then
		sudo "$@"
	else
		sudo -n "$@"
	fi
}

# alone COMMAND... waits its turn, since two scripts may install at once. macOS has no flock.
alone() {
	mkdir -p "$cache_dir" || return
	(
		! have flock || flock 9
		"$@"
	) 9<"$cache_dir"
}

# apt_install PACKAGE... starts no service: tests run servers of their own, on loopback.
apt_install() {
	have apt-get || return 1
	say "installing $*"
	as_root bash scripts/lib/apt-install.sh "$@" >&2
}

# conda_install PACKAGE... gets, without root, those that conda-forge has under Debian's names.
conda_install() {
	local name wanted=() verb=create
	for name; do
		case $name in rsync | jq | zstd | shellcheck) wanted+=("$name") ;; esac
	done
	((${#wanted[@]})) && have micromamba || return 0
	[[ ! -d $cache_dir/tools/conda-meta ]] || verb=install
	say "installing ${wanted[*]} into $cache_dir/tools"
	micromamba "$verb" -y -q -p "$cache_dir/tools" --override-channels -c conda-forge "${wanted[@]}" </dev/null >&2
}

# find_missing COMMAND:DEBIAN_PACKAGE... sets $missing to the packages whose commands are not on PATH.
find_missing() {
	local pair
	missing=()
	for pair; do
		have "${pair%%:*}" || [[ " ${missing[*]-} " == *" ${pair#*:} "* ]] || missing+=("${pair#*:}")
	done
}

# need COMMAND:DEBIAN_PACKAGE... installs what is missing. Where it can't, it says what to install and fails.
need() {
	local missing
	find_missing "$@"
	((${#missing[@]} == 0)) || alone apt_install "${missing[@]}" || alone conda_install "${missing[@]}" || true
	find_missing "$@"
	((${#missing[@]} == 0)) || {
		say "could not install: ${missing[*]}"
		say "on Debian or Ubuntu run: sudo apt-get install ${missing[*]}"
		[[ $OSTYPE != darwin* ]] || say "on macOS look for them in Homebrew, as in: brew install rsync"
		return 1
	}
}

need_go() {
	have go || die "install Go $(awk '$1 == "go" { print $2 }' go.mod) or later, and put it on PATH"
}

# go_tool PACKAGE VERSION prints the path of that tool, which it builds on first use.
go_tool() {
	local name=${1##*/} dir
	# A tool that reads Go code must be built with a Go as new as the code.
	dir=$cache_dir/$name-$2-$(go env GOVERSION)
	if [[ ! -x $dir/$name ]]; then
		say "building $name $2 into $dir"
		GOBIN=$dir go install -ldflags=-w "$1@$2" >&2 || return
	fi
	printf '%s\n' "$dir/$name"
}

# golangci_lint VERSION prints the path of the linter. conda-forge's is there in seconds, while
# building one takes minutes; but it can read Go's library only if it was built with the same release of Go.
golangci_lint() {
	local dir=$cache_dir/conda-golangci-lint-$1 release
	local linter=$dir/bin/golangci-lint
	release=$(go env GOVERSION | cut -d. -f1,2)
	if [[ ! -x $linter ]] && have micromamba; then
		say "installing golangci-lint $1 into $dir"
		alone micromamba create -y -q -p "$dir" --override-channels -c conda-forge "golangci-lint=$1" </dev/null >&2 || rm -rf "$dir"
	fi
	if [[ -x $linter && $("$linter" version) == *"built with $release."* ]]; then
		printf '%s\n' "$linter"
	else
		go_tool github.com/golangci/golangci-lint/v2/cmd/golangci-lint "v$1"
	fi
}

build_programs() {
	need_go
	CGO_ENABLED=0 go build -o bin/ ./cmd/...
}

# make_scratch sets $scratch to a new directory that goes when the script ends.
make_scratch() {
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/syncpipe.XXXXXX")
	trap 'chmod -R u+rwX "$scratch"; rm -rf "$scratch"' EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM
}
