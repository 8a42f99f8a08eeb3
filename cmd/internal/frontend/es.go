package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"syncpipe/cmd/internal/esflags"
	"syncpipe/internal/cli"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/config"
	"syncpipe/internal/localpath"
)

// An esJob reads flags as esdump does: those without "target." are for the source alone.
type esJob struct {
	plan           *plan
	source, target cluster
}

// A cluster is what the command line says of one side.
type cluster struct {
	// role is "source" or "target", and prefix starts the names of its flags.
	role, prefix string
	// operand has no password in it. It is empty for a file, and where the config file names the cluster.
	operand indices.Operand
	// user and host are for the question, if asksPassword.
	user, host   string
	asksPassword bool
}

func (j *esJob) readOption(word string, rest *words) error { return j.plan.readFlag(word, rest) }

func (j *esJob) sourceIsFile() bool {
	return len(j.plan.operands) > 0 && !strings.Contains(j.plan.operands[0], "://")
}

func (j *esJob) sort() error {
	p := j.plan
	switch {
	case len(p.operands) > 2:
		return errors.New("give one SOURCE and one TARGET; to name several indices, put commas between them")
	case len(p.operands) < 2 && !p.given("config"):
		return errors.New("give SOURCE and TARGET, or --config and --task; to write a dump, run esdump")
	case slices.Contains(p.operands, ""):
		return errors.New("SOURCE or TARGET is empty")
	}
	j.source, j.target = cluster{role: "source"}, cluster{role: "target", prefix: "target."}
	for name := range strings.FieldsSeq(esflags.AccessNames("")) {
		p.keepFrom(toApply, name)
		if j.sourceIsFile() && p.given(name) {
			return fmt.Errorf("--%s is refused: it is for the source, which is a file; the target's is --target.%[1]s", name)
		}
	}
	if !j.sourceIsFile() && !p.given("recheck") {
		p.keepFrom(toFinder, "max-record")
	}
	for i, side := range []*cluster{&j.source, &j.target} {
		if i < len(p.operands) && (i == 1 || !j.sourceIsFile()) {
			if err := side.readOperand(p, p.operands[i]); err != nil {
				return err
			}
		}
		if err := cmp.Or(side.takeSecrets(p), side.takeHeaders(p)); err != nil {
			return err
		}
	}
	if j.restoresWhole() {
		return j.sortWholeRestore()
	}
	return nil
}

// restoresWhole reports whether a dump is written without a comparison: esdump can't compare a file's objects with a cluster.
func (j *esJob) restoresWhole() bool { return j.sourceIsFile() && j.plan.given("schema") }

// sortWholeRestore leaves the target to apply, and refuses what needs a finder that sees it.
func (j *esJob) sortWholeRestore() error {
	const why = "with --schema a dump is restored whole, and not compared with the target"
	p := j.plan
	for _, name := range []string{"delete", "delete-after", "exit-code", "ignore-comparison", "config"} {
		if p.given(name) {
			return fmt.Errorf("--%s is refused: %s; restore first, and then run again without --schema", name, why)
		}
	}
	if j.target.operand.Index != "" {
		return errors.New("an index in TARGET is refused: " + why + "; to rename, give --create instead")
	}
	for name := range strings.FieldsSeq(esflags.AccessNames("target.") + " jobs compress timeout") {
		p.keepFrom(toFinder, name)
	}
	return nil
}

// readOperand moves a password from the URLs to the secrets. As for the stages, the first one counts.
func (c *cluster) readOperand(p *plan, text string) (err error) {
	if c.operand, err = indices.ParseOperand(text); err != nil {
		return fmt.Errorf("the %s: %w", c.role, err)
	}
	for _, address := range slices.Backward(c.operand.Addresses) {
		if password, given := address.User.Password(); given {
			p.secrets[cli.SecretVariable(c.role, "PASSWORD")] = password
			address.User = url.User(address.User.Username())
		}
		c.user, c.host = cmp.Or(address.User.Username(), c.user), address.Host
	}
	return nil
}

// takeSecrets moves the password and the API key from the flags to the secrets.
func (c *cluster) takeSecrets(p *plan) error {
	c.user = cmp.Or(p.value(c.prefix+"user"), c.user)
	for _, u := range p.takePassword(c.role, c.prefix+"password") {
		c.asksPassword = !u.hasValue
	}
	keys := p.remove(c.prefix + "api-key")
	if len(keys) == 0 {
		return nil
	}
	// The stages would pass over a key in the environment without a word.
	signs := p.given(c.prefix+"aws", c.prefix+"aws-profile", c.prefix+"aws-region", c.prefix+"aws-service")
	_, hasPassword := p.secrets[cli.SecretVariable(c.role, "PASSWORD")]
	switch {
	case len(keys) > 1 || keys[0].value == "":
		return fmt.Errorf("--%sapi-key needs one value", c.prefix)
	case c.user != "" || hasPassword || signs:
		return fmt.Errorf("--%sapi-key is refused beside an account or an AWS signature for the %s, since only one can be sent", c.prefix, c.role)
	}
	p.secrets[cli.SecretVariable(c.role, "API_KEY")] = keys[0].value
	return nil
}

// takeHeaders moves the headers to the secrets, since any of them may carry a token.
func (c *cluster) takeHeaders(p *plan) error {
	var headers []string
	for _, u := range p.remove(c.prefix + "header") {
		if !strings.Contains(u.value, ":") || strings.ContainsAny(u.value, "\r\n") {
			return fmt.Errorf("--%s needs NAME: VALUE, on one line", u.Long)
		}
		headers = append(headers, u.value)
	}
	if len(headers) > 0 {
		p.secrets[cli.SecretVariable(c.role, "HEADERS")] = strings.Join(headers, "\n")
	}
	return nil
}

// spell returns the operand with this index, which may be "".
func (c *cluster) spell(index string) string {
	var urls []string
	for i, address := range c.operand.Addresses {
		spelled := *address
		if isLast := i == len(c.operand.Addresses)-1; isLast && spelled.Path+index != "" {
			spelled.Path += "/" + index
			spelled.RawPath = strings.ReplaceAll(spelled.EscapedPath(), "%2A", "*")
		}
		urls = append(urls, spelled.String())
	}
	return strings.Join(urls, ",")
}

func (j *esJob) identity() []string {
	p := j.plan
	var names []string
	if p.given("config") {
		names = append(names, localpath.Resolve(p.value("config")), p.value("task"))
	}
	if j.sourceIsFile() {
		names = append(names, localpath.Resolve(p.operands[0]))
	}
	for _, side := range []cluster{j.source, j.target} {
		var nodes []string
		for _, address := range side.operand.Addresses {
			nodes = append(nodes, strings.ToLower(address.Host)+address.Path)
		}
		slices.Sort(nodes)
		names = append(names, strings.Join(nodes, ","), side.operand.Index)
	}
	// The target's index has the source's name, unless it is given another.
	names[len(names)-1] = cmp.Or(j.target.operand.Index, j.source.operand.Index)
	return names
}

func (j *esJob) readFiles(*pipeCopies) error {
	p := j.plan
	task, err := esflags.File{Config: p.value("config"), Task: p.value("task")}.Load()
	if err != nil {
		return err
	}
	if task != nil {
		if task.Action == "compare" && !p.given("dry-run") {
			return fmt.Errorf("task %s only compares, and syncpipe would write; add -n, or choose a sync_diff task", task.Name)
		}
		j.source.complete(task.Source)
		j.target.complete(task.Target)
	}
	if j.target.host == "" {
		return errors.New("neither the command line nor the task names a TARGET; to write a dump, run esdump")
	}
	for _, side := range []cluster{j.source, j.target} {
		if _, hasPassword := p.secrets[cli.SecretVariable(side.role, "PASSWORD")]; hasPassword && side.user == "" {
			return fmt.Errorf("there is a password for the %s, but no user; give --%suser", side.role, side.prefix)
		}
	}
	return nil
}

// complete takes from the config file what the command line leaves out.
func (c *cluster) complete(inFile config.Cluster) {
	if c.host == "" && len(inFile.Addresses) > 0 {
		c.host = inFile.Addresses[0].Host
		c.user = cmp.Or(c.user, inFile.Addresses[0].User.Username())
	}
	c.user = cmp.Or(c.user, inFile.User)
}

func (j *esJob) logIn(ctx context.Context, env *cli.Env) error {
	for _, side := range []cluster{j.source, j.target} {
		if !side.asksPassword {
			continue
		}
		password, err := env.AskSecret(ctx, "password for "+side.user+" at "+side.host)
		if err != nil {
			return err
		}
		j.plan.secrets[cli.SecretVariable(side.role, "PASSWORD")] = password
	}
	return nil
}

func (j *esJob) tails() (finder, apply []string) {
	operands := j.plan.operands
	switch {
	case j.sourceIsFile() && operands[0] != "-" && strings.HasPrefix(operands[0], "-"):
		finder = []string{"./" + operands[0]}
	case j.sourceIsFile():
		finder = []string{operands[0]}
	case len(operands) > 0:
		finder = []string{j.source.spell(j.source.operand.Index)}
	}
	if len(operands) < 2 {
		return finder, nil
	}
	if j.restoresWhole() {
		return finder, []string{j.target.spell("")}
	}
	// Each record names its index in the target. Given one, apply would write all of them there.
	return append(finder, j.target.spell(j.target.operand.Index)), []string{j.target.spell("")}
}
