package esflags

import (
	"strings"

	"syncpipe/internal/cli"
)

// Report keeps the config file's password out of the report. It returns the
// operand that was typed, or else the addresses of the file, which stand for it.
func (e *Endpoint) Report(env *cli.Env, typed string) string {
	env.Secrets().Add(e.FromFile.Password)
	if typed != "" {
		return typed
	}
	var addresses []string
	for _, address := range e.addresses() {
		addresses = append(addresses, address.String())
	}
	return strings.Join(addresses, ",")
}
