package rsyncflags

import (
	"slices"

	"syncpipe/internal/cli"
	"syncpipe/internal/files/rsyncopts"
)

// Report gives the report those of RSYNC-OPTIONS that say what the job is. Those
// that say how a side is reached stay out, since they may hold a password.
func Report(env *cli.Env, args []string) {
	options, err := rsyncopts.Read(args)
	if err != nil { // the error, which comes later, quotes a stray word
		for _, word := range args {
			env.Secrets().AddCommand("rsync " + word)
		}
		return
	}
	for _, option := range options.Named("rsh", "rsync-path", "remote-option") {
		env.Secrets().AddCommand(option.Value)
	}
	ofTheJob := slices.DeleteFunc(options.Without(rsyncopts.Network), func(o rsyncopts.Option) bool { return o.Name == "rsh" })
	for _, arg := range ofTheJob.Args() {
		env.ReportOption("rsync-option", env.Secrets().Hide(arg))
	}
}
