# shellcheck shell=bash
# Where the database servers come from. Source it after setup.sh.

# For need. The -core packages hold the programs alone: no service, no data folder.
# shellcheck disable=SC2034
mariadb_packages=(mariadbd:mariadb-server-core mariadb-install-db:mariadb-server-core mariadb:mariadb-client-core)

# need_mysql installs each version that the tests use. Where it can't, it says what to install and fails.
need_mysql() {
	local status=0
	alone conda_server mysql-5.7 mysql=5.7.20 || status=1
	alone conda_server mysql-8.4 mysql-server=8.4 mysql-client=8.4 || status=1
	alone conda_server mysql-9.6 mysql-server=9.6 || status=1
	((status == 0)) || suggest_micromamba
}

# need_opensearch does the same for OpenSearch. 2.19 doesn't start on the newest JDK.
need_opensearch() {
	local status=0
	alone conda_server opensearch-2.19 opensearch=2.19.1 openjdk=21 || status=1
	alone conda_server opensearch-3.5 opensearch=3.5.0 || status=1
	((status == 0)) || suggest_micromamba
}

suggest_micromamba() {
	have micromamba || say "or put micromamba on PATH, and this script does it for you"
	return 1
}

# conda_server FOLDER SPEC... installs into that folder of the cache. A conda prefix can't be built
# elsewhere and moved into place, so a file beside it marks an install that has not ended.
conda_server() {
	local dir=${cache_dir:?}/$1
	local unfinished=$dir.unfinished create=(micromamba create -y -q -p "$dir" --override-channels -c conda-forge "${@:2}")
	if [[ ! -e $unfinished ]] && server_runs "$dir"; then
		return
	fi
	rm -rf "$dir" "$unfinished"
	if have micromamba; then
		say "installing ${*:2} into $dir"
		if touch "$unfinished" && "${create[@]}" </dev/null >&2 && server_runs "$dir"; then
			rm "$unfinished"
			return
		fi
		rm -rf "$dir" "$unfinished"
	fi
	say "could not install $1; run:$(printf ' %q' "${create[@]}")"
	return 1
}

server_runs() {
	case ${1##*/} in
	opensearch-*) [[ -x $1/libexec/opensearch/bin/opensearch ]] && "$1/lib/jvm/bin/java" -XX:-UsePerfData -version ;;
	*) "$1/bin/mysqld" --no-defaults --version ;;
	esac >/dev/null 2>&1
}
