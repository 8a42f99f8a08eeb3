package rsyncopts

import "strings"

// The lists leave out the options with the traits Network and Access, and -e. A client adds those to every run.

// ScanArgs returns the user's options for the dry run that finds differences.
func (p *Parsed) ScanArgs() []string { return p.Options.Only(inScan).Args() }

// CopyArgs returns the options of a run that copies a list of paths, less those with the traits in except.
func (p *Parsed) CopyArgs(except Trait) []string {
	var args []string
	if p.withDefaults {
		args = append(args, "-lptgoD") // -a without the recursion
	}
	for _, o := range p.Options.Without(except) {
		switch {
		case o.Name == "P":
			args = append(args, "--partial")
		case o.is(inCopy), o.picksXattrs():
			args = append(args, o.String())
		}
	}
	return append(args, "--ignore-missing-args")
}

// FarXattrArgs gives a remote target the rules that pick extended attributes. rsync sends
// it rules only under --delete, and without them it removes the attributes that they protect.
func (p *Parsed) FarXattrArgs() []string {
	var args []string
	for _, o := range p.Options {
		if o.picksXattrs() {
			// An old rsync lets the remote shell split a word at a space.
			kind := xattrRule.FindString(o.Value)
			args = append(args, "--remote-option=--filter="+kind[:len(kind)-1]+"_"+strings.TrimPrefix(o.Value, kind))
		}
	}
	return args
}

// DeleteArgs returns the options that bear on removing an entry, less those with the traits in except.
func (p *Parsed) DeleteArgs(except Trait) []string {
	return p.Options.Only(inDelete).Without(except).Args()
}
