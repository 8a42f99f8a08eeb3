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

# need_elasticsearch does the same for Elasticsearch. Since 6.3 Elastic publishes for Maven only
# the build that it tests plugins with: the whole server, with hardly any modules.
need_elasticsearch() {
	local status=0 version
	alone conda_server jdk-8 openjdk=8 --no-deps || status=1
	alone conda_server jdk-21 openjdk=21 --no-deps || status=1
	((status == 0)) || suggest_micromamba || return
	for version in 5.6.16 6.0.1; do
		alone maven_server zip "$version" || return
	done
	for version in 6.8.23 7.17.29 8.19.4 9.2.0; do
		alone maven_server integ-test-zip "$version" || return
	done
}

# maven_server DISTRIBUTION VERSION unpacks Elasticsearch 7.17.29 into the cache as elasticsearch-7.17.
maven_server() {
	local dir=${cache_dir:?}/elasticsearch-${2%.*}
	local unfinished=$dir.unfinished
	[[ ! -f $dir/lib/elasticsearch-$2.jar ]] || return 0
	say "installing Elasticsearch $2 into $dir"
	rm -rf "$dir" "$unfinished"
	if mkdir "$unfinished" && maven_unpack "org.elasticsearch.distribution.$1:elasticsearch:$2:zip" "$unfinished"; then
		mv "$unfinished/elasticsearch-$2" "$dir"
	fi
	rm -rf "$unfinished"
	[[ -d $dir ]] || say "could not install Elasticsearch $2, which takes Maven"
	[[ -d $dir ]]
}

# maven_unpack ARTIFACT FOLDER goes by the user's own Maven settings, such as a mirror.
maven_unpack() {
	have mvn && (
		cd "$2" &&
			MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1" mvn --batch-mode --quiet -Dmaven.repo.local="$cache_dir/maven" \
				org.apache.maven.plugins:maven-dependency-plugin:3.6.1:unpack \
				-Dartifact="$1" -DoutputDirectory="$2" -DmarkersDirectory="$2/markers" </dev/null >&2
	)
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
	jdk-*) "$1/bin/java" -XX:-UsePerfData -version ;;
	*) "$1/bin/mysqld" --no-defaults --version ;;
	esac >/dev/null 2>&1
}
