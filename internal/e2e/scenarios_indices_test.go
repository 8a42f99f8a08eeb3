package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/lab/opensearch"
)

// indexFolders hold the scenarios that run between two clusters.
var indexFolders = []string{"apply-es", "ela", "esdump", "parts-indices", "recipes-indices"}

var indexCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"await-text":      positive(cmdAwaitText),
	"both-directions": positive(func(*testscript.TestScript, []string) {}), // read by runIndexScenarios
	"docs":            positive(cmdDocs),
	"equal":           cmdEqualIndices,
	"es":              cmdES,
	"expand":          positive(cmdExpand),
	"fill":            positive(cmdFill),
	"proxy":           positive(cmdHTTPProxy),
	"put":             positive(cmdPut),
	"repair":          positive(cmdRepairIndices),
}

var bothDirectionsLine = regexp.MustCompile(`(?m)^both-directions$`)

func runIndexScenarios(t *testing.T, dir string) {
	files, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	must(t, err)
	all := maps.Clone(commands)
	maps.Copy(all, indexCommands)
	for _, d := range bothDirections() {
		var chosen []string
		for _, file := range files {
			script, err := os.ReadFile(file)
			must(t, err)
			if d == forward || bothDirectionsLine.Match(script) {
				chosen = append(chosen, file)
			}
		}
		if len(chosen) == 0 {
			continue
		}
		t.Run(string(d), func(t *testing.T) {
			t.Parallel()
			skipOn(t, probeClusters())
			testscript.Run(t, testscript.Params{
				Files:              chosen,
				Setup:              d.setUpScenario,
				Condition:          d.condition,
				Cmds:               all,
				RequireUniqueNames: true,
			})
		})
	}
}

// condition knows [forward], [backward], [source:SERVER] and [target:SERVER].
func (d direction) condition(name string) (bool, error) {
	if name == string(forward) || name == string(backward) {
		return name == string(d), nil
	}
	pair, err := d.start()
	if err != nil {
		return false, err
	}
	role, wanted, _ := strings.Cut(name, ":")
	server := map[string]*opensearch.Server{"source": pair.source, "target": pair.target}[role]
	if server == nil || !strings.HasPrefix(wanted, "opensearch") && !strings.HasPrefix(wanted, "elasticsearch") {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	release, err := server.Release(context.Background())
	return strings.HasPrefix(release, wanted), err
}

// An indexScenario is what the index commands of one script share.
type indexScenario struct {
	clusterPair
	prefix  string
	proxies map[string]*httpProxy // by the variable that holds their URL
}

func (d direction) setUpScenario(env *testscript.Env) error {
	pair, err := d.start()
	if err := errors.Join(err, setUpScenario(env)); err != nil {
		return err
	}
	s := &indexScenario{clusterPair: pair, prefix: newDatabaseName(), proxies: map[string]*httpProxy{}}
	env.Values[scenarioKey{}].(*scenario).indices = s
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
	s := scenarioOf(ts).indices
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
