package stream

import (
	"math"

	"syncpipe/internal/cli"
	"syncpipe/internal/wire"
)

// InputFlags are the flags of a command that reads records.
type InputFlags struct {
	MaxRecord cli.Size `default:"256MiB" placeholder:"SIZE" help:"Refuse a record longer than this (default: ${default})."`
}

// Open returns stdin.
func (f InputFlags) Open(env *cli.Env, framing wire.Framing) (*cli.Input, error) {
	return env.OpenInput(framing, f.Limit())
}

// Limit is the most bytes that a record may have.
func (f InputFlags) Limit() int { return int(min(f.MaxRecord, math.MaxInt32)) }

// Framing is the framing that the flag -0 chooses.
func Framing(null bool) wire.Framing {
	if null {
		return wire.Paths
	}
	return wire.Lines
}
