package files

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

// A look at listed paths must say of them what a scan of everything says, with each engine.
func TestRecheckAgreesWithAScan(t *testing.T) {
	t.Parallel()
	const shell = "#!/bin/sh\nshift\nexec sh -c \"$*\"\n"
	rapid.Check(t, func(t *rapid.T) {
		j := drawJob(t, lab.Self())
		harness.Must(t, os.WriteFile(j.At("rsh"), []byte(shell), 0o755))
		flags := slices.Concat(j.rules, rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"-H", "--delete-excluded", "--existing"}), 0, 2, rapid.ID).Draw(t, "flags"))

		all := slices.Concat(slices.Sorted(maps.Keys(j.source)), slices.Sorted(maps.Keys(j.target)), []string{"none", "a/none/none"})
		listed := rapid.SliceOfN(rapid.SampledFrom(all), 1, 4).Draw(t, "listed")
		for i := range listed {
			listed[i] = path.Join(j.top, listed[i])
		}
		harness.Must(t, os.WriteFile(j.At("list"), []byte(strings.Join(listed, "\x00")+"\x00"), 0o644))

		for _, line := range []string{
			j.operand + ` dst/`,
			`--engine=rsync ` + j.operand + ` dst/`,
			`-e ./rsh --remote-bin=find-diff ` + j.operand + ` 127.0.0.1:dst/`,
			`-e ./rsh --remote-bin=find-diff 127.0.0.1:` + j.operand + ` dst/`,
			`-e ./rsh 127.0.0.1:` + j.operand + ` dst/`,
		} {
			find := `find-diff -q --allow-empty-source "$@" ` + line
			// -c, since the contents of a listed file are compared.
			scanned := j.Succeeds(t, find+" -c | tee plan", flags...)
			if got, want := verbsAndPaths(t, j.Succeeds(t, find+" -c --recheck plan", flags...), nil), verbsAndPaths(t, scanned, nil); !slices.Equal(got, want) {
				t.Fatalf("%s: the plan is\n%q, and rechecked\n%q", line, want, got)
			}
			bare := j.Ends(t, find+" -c -0 --format=ndjson --recheck list", flags...)
			if strings.Contains(bare.Stderr, "all that it names is outside") {
				bare.Stdout = ""
			} else if bare.Status != 0 {
				t.Fatalf("%s: %v", line, bare)
			}
			isListed := func(name string) bool {
				return slices.ContainsFunc(listed, func(top string) bool { return top == "." || name == top || strings.HasPrefix(name, top+"/") })
			}
			if got, want := verbsAndPaths(t, bare.Stdout, isListed), verbsAndPaths(t, scanned, isListed); !slices.Equal(got, want) {
				t.Fatalf("%s: of %q a scan says\n%q, and a look\n%q", line, listed, want, got)
			}
			for _, said := range verbsAndPaths(t, bare.Stdout, nil) {
				if !slices.Contains(verbsAndPaths(t, scanned, nil), said) {
					t.Fatalf("%s: a look at %q says %q, and a scan doesn't", line, listed, said)
				}
			}
		}
	})
}

// verbsAndPaths says of each path that keep accepts, or with nil of all, whether it is to be copied or deleted.
func verbsAndPaths(t *rapid.T, stream string, keep func(string) bool) []string {
	records, err := harness.ParseRecords(stream)
	harness.Must(t, err)
	var lines []string
	for _, r := range records {
		verb := "copy "
		if r.Op == "delete" {
			verb = "delete "
		}
		for _, name := range append(r.Links, r.Path) {
			if keep == nil || keep(string(name)) {
				lines = append(lines, verb+string(name))
			}
		}
	}
	slices.Sort(lines)
	return lines
}
