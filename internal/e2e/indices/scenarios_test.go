package indices

import (
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab/opensearch"
)

var indexCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"aws":             scenario.Positive(cmdAWS),
	"both-directions": readBeforehand,
	"every-version":   readBeforehand,
	"needs":           readBeforehand,
	"docs":            scenario.Positive(cmdDocs),
	"equal":           cmdEqualIndices,
	"es":              cmdES,
	"fill":            scenario.Positive(cmdFill),
	"proxy":           scenario.Positive(cmdHTTPProxy),
	"put":             scenario.Positive(cmdPut),
	"repair":          scenario.Positive(cmdRepairIndices),
}

// An indexScenario is what the index commands of one script share.
type indexScenario struct {
	clusterPair
	prefix  string
	proxies map[string]*httpProxy // by the variable that holds their URL
}

func (d direction) setUpScenario(env *testscript.Env) error {
	pair, err := d.start()
	if err != nil {
		return err
	}
	state, err := scenario.SetUp(env)
	if err != nil {
		return err
	}
	s := &indexScenario{clusterPair: pair, prefix: harness.UniqueName(), proxies: map[string]*httpProxy{}}
	env.Values[indicesKey{}] = s
	state.StandIns = s.standIns
	state.Requests = s.requests
	env.Vars = append(env.Vars, pair.environment()...)
	env.Setenv("IX", s.prefix)
	env.Defer(func() {
		if err := pair.remove(s.prefix); err != nil {
			env.T().Fatal(err)
		}
	})
	return nil
}

// clustersOf reads the word source, target or both, with which a command's arguments start.
func clustersOf(ts *testscript.TestScript, side string) []*opensearch.Server {
	s := indicesOf(ts)
	servers := map[string][]*opensearch.Server{"source": {s.source}, "target": {s.target}, "both": {s.source, s.target}}[side]
	if servers == nil {
		ts.Fatalf("want source, target or both")
	}
	return servers
}

// expand replaces $IX, which testscript leaves alone in quotes and files.
func (s *indexScenario) expand(text string) string {
	return strings.NewReplacer("${IX}", s.prefix, "$IX", s.prefix).Replace(text)
}

// fullName makes "logs" into $IX-logs, and leaves a name with the prefix as it is.
func (s *indexScenario) fullName(index string) string {
	if index = s.expand(index); strings.Contains(index, s.prefix) {
		return index
	}
	return s.prefix + "-" + index
}

type indicesKey struct{}

func indicesOf(ts *testscript.TestScript) *indexScenario {
	return ts.Value(indicesKey{}).(*indexScenario)
}

// standIns pairs the servers and names that the manual speaks of with the scenario's own.
func (s *indexScenario) standIns(ts *testscript.TestScript) []string {
	return []string{"http://old:9200", ts.Getenv("SOURCE"), "http://new:9200", ts.Getenv("TARGET"), "logs", s.fullName("logs")}
}

// requests returns what the proxies have seen since the last call.
func (s *indexScenario) requests() (log string) {
	for _, proxy := range s.proxies {
		log += strings.Join(proxy.Log(), "\n") + "\n"
	}
	return log
}
