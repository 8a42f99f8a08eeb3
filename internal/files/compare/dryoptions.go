package compare

import (
	"slices"
	"strconv"

	"syncpipe/internal/files/rsync"
)

var (
	// implied holds what the engine decides by itself.
	implied = rsync.NameSet("dry-run relative delete del delete-before delete-during delete-delay delete-after force")

	changesOutput = rsync.NameSet("quiet out-format log-format info debug progress P stats outbuf")
	shortensList  = rsync.NameSet("files-from ignore-missing-args delete-missing-args max-delete")
)

func whyRefused(o rsync.Option) string {
	switch {
	case changesOutput.Has(o):
		return "it changes the output that is read from rsync"
	case shortensList.Has(o):
		return "it would leave differences unreported"
	case o.Name == "no-dry-run", o.Name == "remove-source-files", o.Name == "remove-sent-files":
		return "a finder changes nothing"
	case o.Name == "delete-excluded":
		return "excluded entries are never reported for deletion"
	case (o.Name == "exclude-from" || o.Name == "include-from") && o.Value == "-":
		return "rsync doesn't get our stdin; give the flag before the --"
	}
	return ""
}

// rsyncOptions returns the user's options, and all that a dry run is given. It
// makes the Criteria say what either asks for.
func (s *Scan) rsyncOptions() (rsync.Options, []string, error) {
	options, err := rsync.ParseOptions(s.Rsync.Args)
	if err == nil {
		err = options.Check(whyRefused)
	}
	if err != nil {
		return nil, nil, err
	}
	var args []string
	for arg, on := range map[string]bool{
		"--archive": !s.Rsync.NoDefaults, "--size-only": s.SizeOnly, "--checksum": s.Checksum,
		"--hard-links": s.HardLinks, "--one-file-system": s.OneFileSystem,
		"--modify-window=" + strconv.Itoa(s.ModifyWindow): s.ModifyWindow != 0,
	} {
		if on {
			args = append(args, arg)
		}
	}
	slices.Sort(args)
	if !s.Rules.Empty() {
		args = append(args, "--from0", "--exclude-from=-", "--no-from0")
	}
	args = append(args, options.Without(slices.Concat(implied, rsync.Chatter, rsync.Taken)).Args()...)

	s.SizeOnly = s.SizeOnly || options.Has("size-only")
	s.Checksum = s.Checksum || options.Has("checksum")
	s.HardLinks = s.HardLinks || options.Has("hard-links")
	if window, ok := options.Last("modify-window"); ok {
		s.ModifyWindow, _ = strconv.Atoi(window) // rsync will refuse a bad one
	}
	return options, append(args, "--dry-run", "--no-relative"), nil
}
