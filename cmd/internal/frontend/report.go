package frontend

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/cli"
)

// The stages' own reports, in the scratch folder. The one summary is made from them, even without --report.
const (
	finderReport = "finder.json"
	applyReport  = "apply.json"
)

// takeReport keeps --report from the stages, which would write over each other's.
func (p *plan) takeReport() error {
	uses := p.remove("report")
	switch {
	case len(uses) == 0:
		return nil
	case len(uses) > 1:
		return errors.New("--report is given twice, and only one would count")
	case uses[0].value == "":
		return errors.New("--report is empty; give it a value, or leave it out")
	}
	p.report = uses[0].value
	return nil
}

// reserveReport keeps an earlier run's report from passing for this one's.
func (p *plan) reserveReport() error {
	others := slices.Clone(p.operands)
	for _, u := range p.uses {
		others = append(others, u.value)
	}
	return cli.ReserveReport(program, p.report, others)
}

// failReport writes the report of a run that starts no stage. It returns cause, with any trouble of its own.
func (p *plan) failReport(cause error) error {
	if p.explain {
		return cause
	}
	if err := p.reserveReport(); err != nil {
		if err.Error() == cause.Error() {
			return cause
		}
		return fmt.Errorf("%w; %w", cause, err)
	}
	if err := cli.FailReport(program, p.report, cause); err != nil {
		return fmt.Errorf("%w; %w", cause, err)
	}
	return cause
}

// holdSummaries has the stages write their summaries to the scratch folder, and not to stderr.
func (p *plan) holdSummaries(scratch string) {
	p.setTo(toFinder, "report", filepath.Join(scratch, finderReport))
	p.setTo(toApply, "report", filepath.Join(scratch, applyReport))
	p.uses = append(p.uses, use{flag: &flag{stageName: "run-by-syncpipe", to: toBoth}})
}

// splitReport is for --explain: nothing joins the reports of a pasted pipeline.
func (p *plan) splitReport() {
	if p.report == "" {
		return
	}
	stem := strings.TrimSuffix(p.report, ".json")
	finder, apply := stem+"."+finderReport, stem+"."+applyReport
	if strings.HasPrefix(p.report, "/dev/") {
		finder, apply = p.report, p.report
	}
	p.setTo(toFinder, "report", finder)
	p.setTo(toApply, "report", apply)
}

// A conclusion is the last step's arguments: STATUS REPORT, our own warnings, and then the flags for messages.
type conclusion struct {
	status int
	report string
	// warnings have been told already. They are for the report.
	warnings []string
}

const warningPrefix = "warning="

// conclusionArgs returns all but the status.
func (p *plan) conclusionArgs() []string {
	args := []string{p.report}
	warnings := p.warnings
	if _, err := p.lockDir(); err != nil {
		warnings = append([]string{err.Error()}, warnings...)
	}
	for _, warning := range warnings {
		args = append(args, warningPrefix+warning)
	}
	return append(args, p.messageFlags()...)
}

func readConclusion(args []string) (c conclusion, messageFlags []string, err error) {
	if len(args) < 2 {
		return c, nil, errors.New("the last step wants a status and a report's name")
	}
	c.report = args[1]
	c.status, err = strconv.Atoi(args[0])
	for _, arg := range args[2:] {
		if warning, found := strings.CutPrefix(arg, warningPrefix); found {
			c.warnings = append(c.warnings, warning)
		} else {
			messageFlags = append(messageFlags, arg)
		}
	}
	return c, messageFlags, err
}

func (c conclusion) tell(env *cli.Env, scratch string) error {
	return env.JoinReports(filepath.Join(scratch, finderReport), filepath.Join(scratch, applyReport), c.status, c.report, c.warnings)
}
