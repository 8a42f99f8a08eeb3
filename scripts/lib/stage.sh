# shellcheck shell=bash
# What install and release share: a tree laid out like a prefix. Source it after setup.sh.

programs=(find-diff batch apply tblhash esdump)
front_ends=(syncpipe rsyncnow db-sync ela)
clashing=(batch apply) # the system may have its own

# read_version sets $version, $commit and $epoch. A commit without a tag of its own is named
# after the last tag, with its time, so that package managers put the builds in order.
read_version() {
	local tag
	version=0.0.0 commit='' epoch=${SOURCE_DATE_EPOCH:-0}
	[[ -e .git ]] && commit=$(git rev-parse HEAD) || return 0
	epoch=${SOURCE_DATE_EPOCH:-$(git log -1 --no-show-signature --format=%ct)}
	tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null) || tag=''
	[[ -z $tag ]] || version=${tag#v}
	if [[ -z $tag || $(git rev-parse "$tag^{commit}") != "$commit" ]]; then
		version+=+$(TZ=UTC git log -1 --no-show-signature --date=format-local:%Y%m%d%H%M%S --format=%cd).g${commit:0:12}
	fi
	[[ -z $(git --no-optional-locks status --porcelain) ]] || version+=.dirty
}

# go_for OS/ARCH ARGUMENT... runs go so that neither the folder nor the user's settings show in what it builds.
go_for() {
	GOOS=${1%/*} GOARCH=${1#*/} CGO_ENABLED=0 GOAMD64=v1 GOARM64=v8.0 GOWORK=off GOFLAGS='-trimpath -buildvcs=false' go "${@:2}"
}

# copy_with_mode MODE FILE... DIR doesn't search PATH, where install may be scripts/install.
copy_with_mode() {
	command -p install -m "$@"
}

host_platform() {
	printf '%s/%s\n' "$(go env GOHOSTOS)" "$(go env GOHOSTARCH)"
}

# stage_programs OS/ARCH DIR puts the programs and front ends in DIR.
stage_programs() {
	mkdir -p "$2/lib"
	go_for "$1" build -o "$2/" \
		-ldflags "-s -w -X syncpipe/internal/cli.version=$version -X syncpipe/internal/cli.commit=$commit" ./cmd/...
	copy_with_mode 755 "${front_ends[@]/#/scripts/}" "$2"
	copy_with_mode 644 scripts/lib/{frontend,passwords}.sh "$2/lib"
}

# stage_manual DIR SHARE writes man pages and completions for this machine's programs in DIR.
stage_manual() {
	local name commands=()
	for name in "${programs[@]}"; do commands+=("--program=$1/$name"); done
	for name in "${front_ends[@]}"; do
		# syncpipe describes itself, as the programs do. The others have only a --help.
		[[ $name == syncpipe ]] && commands+=("--program=$1/$name") || commands+=("--front-end=$1/$name")
	done
	SYNCPIPE_BIN=$1 go_for "$(host_platform)" run ./internal/cli/manual/generate --share="$2" --version="${version%%+*}" --time="$epoch" "${commands[@]}"
}

# command_names prints every name that belongs in a bin folder. Less "syncpipe-", each is a file's.
command_names() {
	printf '%s\n' "${programs[@]}" "${front_ends[@]}" "${clashing[@]/#/syncpipe-}"
}
