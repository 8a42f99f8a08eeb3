package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/tables/mysql"
)

// A Reporter is told what a user must know about the target's replication.
type Reporter interface {
	Warn(message string)
	// Fault is for what keeps the comparison from being complete.
	Fault(err error)
}

// Find returns the Link by which the target replicates from the source, or nil if there is none that can be followed.
func Find(ctx context.Context, source, target *mysql.Server, report Reporter) (*Link, error) {
	var reverse errgroup.Group
	reverse.Go(func() error { return warnOfReverse(ctx, source, target, report) })
	channels, visible, err := readChannels(ctx, target)
	if err := reverse.Wait(); err != nil {
		return nil, err
	}
	replicates := len(channels) > 0
	if err == nil && !visible {
		replicates, err = seemsToReplicate(ctx, target)
	}
	if err == nil && !visible && !replicates {
		return nil, warnOfTraces(ctx, source, target, report)
	}
	if err != nil || !replicates {
		return nil, err
	}
	// Two tables of one server are never behind each other.
	same, err := mysql.SameServer(ctx, source, target)
	if err != nil || same {
		return nil, err
	}
	s := &search{source: source, target: target, report: report}
	if err := s.readFacts(ctx); err != nil {
		return nil, err
	}
	if !visible {
		return s.withoutChannels(), nil
	}
	link, own := s.among(channels)
	if link == nil {
		return nil, nil
	}
	return link, s.reportState(ctx, link, own)
}

// warnOfReverse is for a source that replicates from the target. What is on its way to it looks like the target's own drift.
func warnOfReverse(ctx context.Context, source, target *mysql.Server, report Reporter) error {
	channels, _, err := readChannels(ctx, source)
	if err != nil || len(channels) == 0 {
		return err
	}
	reverse := &search{source: target, target: source, report: report}
	if err := reverse.readFacts(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(channels, reverse.leadsToSource) {
		report.Warn(fmt.Sprintf("%s replicates from the %s, and is not waited for; a write that is on its way to it shows as a difference, and a repair would undo that write",
			source.Label, target.Label))
	}
	return nil
}

// warnOfTraces is for a target that hides its channels, and shows no replication at work. If it has the
// source's transactions, it may be a replica all the same. It may also have them from a dump, so it is not waited for.
func warnOfTraces(ctx context.Context, source, target *mysql.Server, report Reporter) error {
	replicated, err := readReplicated(ctx, target)
	if err != nil || len(replicated) == 0 {
		return err
	}
	s := &search{source: source, target: target, report: report}
	if err := s.readFacts(ctx); err != nil || !s.targetHasSourcesWrites() {
		return err
	}
	same, err := mysql.SameServer(ctx, source, target)
	if err == nil && !same {
		report.Warn(fmt.Sprintf("%s has transactions of the source, and the account needs %s to see if it is a replica; if it is, its lag may show as differences",
			target.Label, statusPrivilege(target)))
	}
	return err
}

// A search holds what the two servers tell of themselves.
type search struct {
	source, target *mysql.Server
	report         Reporter

	// These are the source's.
	variables  fields
	log        LogPosition
	logFilters []string
	logged     gtidSet
	replicas   []fields
	// applied is the target's.
	applied gtidSet
}

func (s *search) readFacts(ctx context.Context) (err error) {
	if s.applied, err = readApplied(ctx, s.target); err != nil {
		return err
	}
	if s.variables, err = readVariables(ctx, s.source); err != nil {
		return err
	}
	status, err := readLogStatus(ctx, s.source)
	if err != nil {
		return err
	}
	s.log, s.logFilters = status.logEnd(), status.filters()
	if s.logged, err = readLogged(ctx, s.source); err != nil {
		return err
	}
	s.replicas, _, err = readReplicas(ctx, s.source)
	return err
}

func (s *search) origin() string {
	if s.source.MariaDB {
		return s.variables["gtid_domain_id"] + "-" + s.variables["server_id"]
	}
	return s.variables["server_uuid"]
}

func (s *search) haveGTIDs() bool {
	sourceHasThem := s.variables["gtid_mode"] == "ON" || s.source.MariaDB && s.variables["log_bin"] == "ON"
	return sourceHasThem && s.source.MariaDB == s.target.MariaDB
}

// targetHasSourcesWrites allows for an unrelated MariaDB with the source's server_id, as far as the numbers give it away.
func (s *search) targetHasSourcesWrites() bool {
	last := s.applied.highest(s.origin())
	return s.haveGTIDs() && last > 0 && last <= s.logged.highest(s.origin())
}

func (s *search) newLink(channels []channel) *Link {
	link := &Link{source: s.source, target: s.target, origin: s.origin()}
	for _, c := range channels {
		link.channels = append(link.channels, c.name())
	}
	return link
}

// withoutChannels is for a target that seems to be a replica. Any account can follow GTIDs.
func (s *search) withoutChannels() *Link {
	hidden := fmt.Sprintf("%s seems to be a replica, but the account needs %s to see its status", s.target.Label, statusPrivilege(s.target))
	if !s.targetHasSourcesWrites() {
		s.report.Warn(hidden + "; its lag may show as differences")
		return nil
	}
	s.report.Warn(hidden + "; waiting for it by GTID, with no way to tell if it has stopped")
	return s.newLink(nil)
}

// among returns the Link and its channels, or warns that there is none.
func (s *search) among(channels []channel) (*Link, []channel) {
	if direct := keep(channels, s.leadsToSource); len(direct) > 0 {
		if s.log.File == "" && !s.haveGTIDs() {
			s.report.Warn(fmt.Sprintf("%s is a replica, but the account needs REPLICATION CLIENT on %s to see how far behind; its lag may show as differences",
				s.target.Label, s.source.Label))
			return nil, nil
		}
		link := s.newLink(direct)
		link.direct = true
		return link, direct
	}
	indirect := keep(channels, s.leadsToReplicaOfSource)
	if len(indirect) == 0 && s.targetHasSourcesWrites() {
		indirect = keep(channels, s.mayRelaySource)
	}
	if len(indirect) == 0 {
		s.warnOfElsewhere(channels)
		return nil, nil
	}
	link := s.newLink(indirect)
	if !s.haveGTIDs() {
		link.unmeasurable = fmt.Sprintf("%s replicates from the source through %s, and without GTIDs its lag can't be measured; compare each server with the next",
			s.target.Label, indirect[0].upstream())
	}
	return link, indirect
}

func keep(channels []channel, test func(channel) bool) []channel {
	return slices.DeleteFunc(slices.Clone(channels), func(c channel) bool { return !test(c) })
}

// leadsToSource doesn't go by the host's name, which may be another for the target than for us.
func (s *search) leadsToSource(c channel) bool {
	if uuid := c.fields["source_uuid"]; uuid != "" {
		return uuid == s.variables["server_uuid"]
	}
	// Unrelated servers often share a server_id, so what the channel has received must also be in the source's log.
	fitsLog := s.log.File == "" || c.received().File == "" || s.log.Reaches(c.received())
	hasNotConnected := c.number("source_server_id") == 0
	if hasNotConnected {
		return fitsLog && s.variables["log_bin"] == "ON" && c.fields["source_port"] == s.variables["port"]
	}
	return fitsLog && s.variables["log_bin"] == "ON" && s.hasSourcesID(c)
}

func (s *search) hasSourcesID(c channel) bool {
	return c.fields["source_server_id"] == s.variables["server_id"]
}

func (s *search) leadsToReplicaOfSource(c channel) bool {
	return slices.ContainsFunc(s.replicas, func(replica fields) bool {
		return replica["server_id"] == c.fields["source_server_id"] && replica["replica_uuid"] == c.fields["source_uuid"]
	})
}

// mayRelaySource rules out a channel that has brought only others' transactions: the source's may have come with a dump.
func (s *search) mayRelaySource(c channel) bool {
	retrieved := parseMySQLSet(c.fields["retrieved_gtid_set"])
	return !s.hasSourcesID(c) && (len(retrieved) == 0 || retrieved[s.origin()] != nil)
}

func (s *search) warnOfElsewhere(channels []channel) {
	var upstreams []string
	for _, c := range channels {
		upstreams = append(upstreams, c.upstream())
	}
	s.report.Warn(fmt.Sprintf("%s replicates from %s, and shows no sign of following the source; what is on its way from there may show as differences",
		s.target.Label, strings.Join(upstreams, " and ")))
}

// reportState names filters, and channels that don't run.
func (s *search) reportState(ctx context.Context, link *Link, channels []channel) error {
	if link.unmeasurable != "" {
		s.report.Warn(link.unmeasurable)
		return nil
	}
	for _, c := range channels {
		rules := slices.Concat(s.logFilters, c.filters())
		if len(rules) > 0 {
			s.report.Warn(fmt.Sprintf("%s replicates through a filter (%s); what that leaves out shows as differences, and will again after a repair",
				s.target.Label, strings.Join(rules, ", ")))
		}
	}
	troubled := keep(channels, func(c channel) bool { return c.trouble() != "" })
	if len(troubled) == 0 {
		return nil
	}
	now, err := link.sourcePosition(ctx)
	if err != nil {
		return err
	}
	_, err = link.hasReached(ctx, now)
	if _, isBehind := errors.AsType[stoppedError](err); isBehind {
		s.report.Fault(err)
		return nil
	}
	for _, c := range troubled {
		s.report.Warn(s.target.Label + ": " + c.trouble())
	}
	return err
}
