package frontend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/cli/manual"
	"syncpipe/internal/files/rsyncopts"
)

// columns is the width of the help, and of --explain.
const columns = 80

const mainHelp = `Examples:
  syncpipe files -avHAX --delete --exclude tmp photos/ nas:photos/
  syncpipe mysql --schema --delete -u dba db1 db2 'shop.*' -p
  syncpipe es --create http://old:9200/logs http://new:9200

Usage: syncpipe files [rsync's options] [flags] SRC... DST
       syncpipe mysql [flags] SOURCE TARGET TABLE...
       syncpipe es [flags] SOURCE TARGET

Make a copy of a file tree, MySQL tables or Elasticsearch indices equal to its
source. This runs a finder, batch and apply as one pipeline. It writes unless
given -n, and deletes only with --delete. --explain prints the pipeline.

Each subcommand has a --help that lists its flags.

Exit status: 0 done, 2 trouble, 130 or 143 interrupted; under --exit-code, 1 if
there were differences. Records that could not be applied are printed on stdout.
SYNCPIPE_BIN names the directory of the five programs.
`

const filesHelp = `Examples:
  syncpipe files -avHAXP --delete --exclude tmp src/ nas:dst/
  syncpipe files -an --delete src/ /mnt/dst/
  syncpipe files -a --delete --until-quiet 10s --report done.json a/ b/

Usage: syncpipe files [rsync's options] [flags] SRC... DST

Leave what rsync would leave, but scan and copy in parallel. Every option of
rsync has rsync's meaning, or is refused by name. As for rsync, nothing is
implied, so give -a. With -v, each change is listed.
`

const mysqlHelp = `Examples:
  syncpipe mysql -n -u dba db1 db2 shop.orders -p
  syncpipe mysql --schema --delete db1 db2 'shop.*'
  syncpipe mysql --delete --until-quiet 10s --report done.json db1 db2 'shop.*'

Usage: syncpipe mysql [flags] SOURCE TARGET TABLE...

Make tables of MySQL or MariaDB equal to the source's. A server is host,
host:port or a socket's path. A TABLE is db.table, with * and ? as wildcards.
`

const esHelp = `Examples:
  syncpipe es -n http://old:9200/logs http://new:9200
  syncpipe es --schema --delete http://old:9200/logs http://new:9200
  syncpipe es --schema logs.ndjson.zst http://new:9200
  syncpipe es --delete --config config.yaml --task mend

Usage: syncpipe es [flags] SOURCE TARGET
       syncpipe es [flags] --config FILE --task NAME

Make indices of Elasticsearch or OpenSearch equal to the source's. SOURCE is
http://host:9200/index, or a dump to restore. An index in TARGET is the copy's
name.
`

// answerWithoutStore takes a command line that doesn't start with a subcommand.
func (p *plan) answerWithoutStore(args []string) (err error) {
	switch {
	case len(args) > 1:
	case args[0] == "-h" || args[0] == "--help":
		p.answer = mainHelp
		return nil
	case args[0] == "--version":
		return p.answerVersion()
	case args[0] == "--describe":
		p.answer, err = p.description()
		return err
	}
	return errors.New("the first argument must be files, mysql or es; see syncpipe --help")
}

func (p *plan) answerVersion() error {
	text, err := exec.CommandContext(context.Background(), filepath.Join(p.bin, "apply"), "--version").Output()
	p.answer = strings.Replace(string(text), "apply (syncpipe)", "syncpipe", 1)
	return err
}

func (p *plan) answerForStore() error {
	if p.given("version") {
		return p.answerVersion()
	}
	groups, texts := []string{"Flags"}, map[string]string{}
	for _, o := range offered(p.store, p.flags) {
		group := o.Group
		if group == "" {
			group = groups[0]
		} else if !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
		texts[group] += helpLines(o)
	}
	p.answer = p.store.help
	for _, group := range groups {
		p.answer += "\n" + group + ":\n" + texts[group]
	}
	return nil
}

func helpLines(o manual.Option) string {
	const indent = 29
	start := "      --" + o.Long
	if o.Short != "" {
		start = "  -" + o.Short + ", --" + o.Long
	}
	if o.Value != "" {
		start += " " + o.Value
	}
	text := wrap(strings.Repeat(" ", indent), strings.Fields(o.Help), columns, "", strings.Repeat(" ", indent)) + "\n"
	if len(start)+2 > indent {
		return start + "\n" + text
	}
	return start + text[len(start):]
}

// offered returns the flags that a subcommand's help lists.
func offered(s store, flags flagSet) []manual.Option {
	var options []manual.Option
	for _, f := range flags {
		if notOffered[f.Long] != "" {
			continue
		}
		if s.name == "files" {
			f.Option = asForFiles(f.Option)
		}
		options = append(options, f.Option)
	}
	return options
}

// asForFiles rewords what differs from the stages' help, where rsync's command line is taken.
func asForFiles(o manual.Option) manual.Option {
	if !rsyncopts.Knows(o.Long) && o.Long != "jobs" || o.Long == "help" {
		o.Short = ""
	}
	switch o.Long {
	case "engine":
		o.Help = "Who scans and copies. auto is native, unless an option needs rsync, or a side is remote and there is no --remote-bin."
	case "verbose":
		o.Help = "List each change. Given twice, also say what is being done."
	case "delete-excluded":
		o.Help = "Also delete the target's excluded entries."
	}
	return o
}

// description returns the JSON from which the man page and the completions are made.
func (p *plan) description() (string, error) {
	page := manual.FromText("syncpipe", mainHelp)
	page.Options = []manual.Option{{Long: "help", Short: "h", Help: "Print the help."}, {Long: "version", Help: "Print the version and commit."}}
	for _, s := range stores {
		flags, err := loadFlags(p.bin, s)
		if err != nil {
			return "", err
		}
		command := manual.FromText(s.name, s.help)
		command.Options = offered(s, flags)
		page.Commands = append(page.Commands, command)
	}
	text, err := json.Marshal(page)
	return fmt.Sprintf("%s\n", text), err
}
