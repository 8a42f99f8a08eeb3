package frontend

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/cli/manual"
)

// A stages value is a set of the pipeline's programs.
type stages int

const (
	toFinder stages = 1 << iota
	toBatch
	toApply
	toBoth = toFinder | toApply
)

// A flag is one that syncpipe takes.
type flag struct {
	manual.Option
	// stageName is its long name for the stages, which lacks a prefix such as "batch.".
	stageName string
	to        stages
}

// A flagSet is the flags of one subcommand.
type flagSet []flag

const changesStream = "it changes what passes between the stages; build the pipeline yourself, starting from --explain"

// notOffered holds the stages' flags that can't work inside this pipeline, each with the reason.
var notOffered = map[string]string{
	"format": changesStream, "zstd": changesStream, "null": changesStream,
	"batch.zstd": changesStream, "batch.null": changesStream,
	"batch.jobs":        "batch runs no command here; --jobs sets the workers of the other stages",
	"split":             "it prints parts and copies nothing; run the finder for that, and give each line to --part",
	"filter-files":      "as for rsync, it is spelled -F",
	"list-tasks":        "it copies nothing; run esdump --list-tasks",
	"definition":        "it is for a dump; to make the indices that the target lacks, give --create",
	"no-rsync-defaults": "there are no defaults here; as for rsync, only -a gives what -a stands for",
}

const explainHelp = "Print the pipeline, and run nothing."

// describe asks a program for its flags.
func describe(bin, stage string) (manual.Page, error) {
	var page manual.Page
	text, err := exec.CommandContext(context.Background(), filepath.Join(bin, stage), "--describe").Output()
	if err == nil {
		err = json.Unmarshal(text, &page)
	}
	if err != nil {
		return page, fmt.Errorf("cannot ask %s for its flags: %w", stage, err)
	}
	return page, nil
}

// loadFlags joins the flags of a store's three stages.
func loadFlags(bin string, s store) (flagSet, error) {
	finder, err := describe(bin, s.finder)
	if err != nil {
		return nil, err
	}
	batch, err := describe(bin, "batch")
	if err != nil {
		return nil, err
	}
	apply, err := describe(bin, "apply")
	if err != nil {
		return nil, err
	}
	flags := flagSet{{Option: manual.Option{Long: "explain", Help: explainHelp}}}
	for _, subcommand := range apply.Commands {
		if subcommand.Name == s.name {
			flags.add(toApply, subcommand.Options)
		}
	}
	flags.add(toFinder, finder.Options)
	flags.addBatch(batch.Options)
	flags.addJobs(finder.Options)
	return flags, nil
}

// add makes one flag of those that two stages have. The later stage to be added describes it.
func (flags *flagSet) add(to stages, options []manual.Option) {
	for _, o := range options {
		if known := flags.long(o.Long); known != nil {
			known.Option, known.to = o, known.to|to
		} else {
			*flags = append(*flags, flag{Option: o, stageName: o.Long, to: to})
		}
	}
}

// addBatch offers batch's own flags behind a prefix, since its -n and --timeout mean other things elsewhere.
func (flags *flagSet) addBatch(options []manual.Option) {
	for _, o := range options {
		if known := flags.long(o.Long); known != nil && (o.Group == known.Group && o.Group != "" || o.Long == "max-record" || o.Long == "help") {
			known.to |= toBatch
			continue
		}
		name := o.Long
		o.Long, o.Short, o.Group, o.Aliases = "batch."+name, "", "Batches", nil
		*flags = append(*flags, flag{Option: o, stageName: name, to: toBatch})
	}
}

// addJobs lets the finder have another number of workers than apply.
func (flags *flagSet) addJobs(finderOptions []manual.Option) {
	jobs := flags.long("jobs")
	jobs.Help, jobs.Group = "Workers in apply, and in the finder unless it has --find.jobs.", ""
	own := finderOptions[slices.IndexFunc(finderOptions, func(o manual.Option) bool { return o.Long == "jobs" })]
	own.Long, own.Short = "find.jobs", ""
	*flags = append(*flags, flag{Option: own, stageName: "jobs", to: toFinder})
}

func (flags flagSet) long(name string) *flag {
	return flags.find(func(f flag) bool { return f.Long == name || slices.Contains(f.Aliases, name) })
}

func (flags flagSet) short(letter string) *flag {
	return flags.find(func(f flag) bool { return f.Short == letter })
}

func (flags flagSet) find(match func(flag) bool) *flag {
	if i := slices.IndexFunc(flags, match); i >= 0 {
		return &flags[i]
	}
	return nil
}

func (f *flag) isPassword() bool { return strings.HasSuffix(f.Long, "password") }
