package cli

import (
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
)

// A Password is a flag whose value may be left out, to be asked for.
type Password struct {
	Text       string
	Given, Ask bool
}

var notPassword = regexp.MustCompile(`^(-|(?i)https?://)`)

// Decode takes the next word, unless that is a flag or a URL.
func (p *Password) Decode(ctx *kong.DecodeContext) error {
	next := ctx.Scan.Peek()
	isFlagOrURL := next.Type == kong.UntypedToken && notPassword.MatchString(next.String())
	*p = Password{Given: true, Ask: next.IsEOL() || isFlagOrURL}
	if !p.Ask {
		p.Text = ctx.Scan.Pop().String()
	}
	return nil
}

// SecretVariable names the environment variable that holds a PASSWORD, an API_KEY or HEADERS for "source" or "target".
func SecretVariable(role, kind string) string {
	return "SYNCPIPE_" + strings.ToUpper(role) + "_" + kind
}

// EnvPassword returns the password in the environment for "source" or "target".
func EnvPassword(role string) Password {
	text, given := os.LookupEnv(SecretVariable(role, "PASSWORD"))
	return Password{Text: text, Given: given}
}
