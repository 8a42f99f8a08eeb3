package opensearch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/lab"
)

// pidFile is where, in its home, a node behind a launcher tells its process id.
const pidFile = "logs/pid"

// quickJVM spares a short-lived node the optimising compiler and the checking of its own classes.
const quickJVM = "-Xms512m -Xmx512m -Xmn192m -XX:-AlwaysPreTouch -XX:-UseG1GC -XX:+UseSerialGC -XX:TieredStopAtLevel=1" +
	" -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"

// command returns the command line of a node, except for its port.
func (v Version) command(home string, options Options) []string {
	argv := slices.Concat([]string{"env", "-i", "PATH=" + os.Getenv("PATH")}, v.program(home, options.FullSpeed))
	if options.Secure {
		argv = append(argv, "-Expack.security.enabled=true", "-Eresource.reload.interval.high="+reloadInterval.String(), "-Expack.license.self_generated.type=trial")
	} else if v.since("8") {
		argv = append(argv, "-Expack.security.enabled=false")
	}
	if v.since("7") && !options.FullSpeed {
		// The serial collector lets garbage fill the heap, which the breaker would take for a lack of memory.
		argv = append(argv, "-Eindices.breaker.total.use_real_memory=false")
	}
	for _, setting := range slices.Concat(v.settings(), options.Settings) {
		argv = append(argv, "-E"+setting)
	}
	return argv
}

// program returns the variables and the program that start a node.
func (v Version) program(home string, fullSpeed bool) []string {
	java, tmp := filepath.Join(home, "jvm"), filepath.Join(home, "tmp")
	const noPerfData = "-XX:-UsePerfData" // or each JVM leaves a folder in /tmp
	jvm := quickJVM
	if v.isOpenSearch() || v.since("8") {
		jvm += " -Xlog:disable"
	}
	if fullSpeed {
		jvm = "-Xms1g -Xmx1g"
	}
	switch {
	case v.isOpenSearch():
		return []string{"JDK_JAVA_OPTIONS=" + noPerfData, "OPENSEARCH_JAVA_OPTS=" + jvm, "OPENSEARCH_JAVA_HOME=" + java, "OPENSEARCH_TMPDIR=" + tmp,
			filepath.Join(home, "bin/opensearch")}
	case v.since("8"):
		return []string{"JDK_JAVA_OPTIONS=" + noPerfData, "ES_JAVA_OPTS=" + jvm, "ES_JAVA_HOME=" + java, "ES_TMPDIR=" + tmp,
			"CLI_JAVA_OPTS=-XX:TieredStopAtLevel=1", "bash", filepath.Join(home, "bin/elasticsearch"), "--pidfile", filepath.Join(home, pidFile)}
	}
	// The older versions' script would only start more JVMs to work out these options.
	return slices.Concat([]string{"LIBFFI_TMPDIR=" + tmp, filepath.Join(java, "bin/java"), noPerfData}, strings.Fields(jvm), []string{
		"-Dfile.encoding=UTF-8", "-Djava.io.tmpdir=" + tmp, "-Djna.nosys=true", "-Dio.netty.noUnsafe=true",
		"-Dio.netty.noKeySetOptimization=true", "-Dlog4j2.disable.jmx=true", "-Dlog4j.shutdownHookEnabled=false",
		"-Des.path.home=" + home, "-Des.path.conf=" + filepath.Join(home, "config"),
		"-cp", filepath.Join(home, "lib/*"), "org.elasticsearch.bootstrap.Elasticsearch",
	})
}

func (v Version) settings() []string {
	transportPort := "transport.port=0"
	if !v.since("7") {
		transportPort = "transport.tcp.port=0"
	}
	return []string{
		"discovery.type=single-node", "network.host=" + lab.Loopback, transportPort,
		"cluster.routing.allocation.disk.threshold_enabled=false",
		"search.keep_alive_interval=1s", // or an expired scroll lives on for up to a minute
	}
}
