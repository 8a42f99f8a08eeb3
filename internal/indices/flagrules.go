package indices

import (
	"net/url"
	"slices"
	"strings"

	"syncpipe/internal/cli"
)

// AccessFlags names the flags of an Access, for a cli.Rule. prefix is "" or "target.".
func AccessFlags(prefix string) string {
	return prefixed(prefix, "user password api-key header ssl-ca ssl-cert ssl-key insecure")
}

// Rules says which flags of its Access have no effect on this end. prefix is "" or "target.".
func (e *Endpoint) Rules(prefix string) []cli.Rule {
	usesTLS := slices.ContainsFunc(e.Addresses, func(u *url.URL) bool { return u.Scheme == "https" })
	return []cli.Rule{
		{Flags: prefixed(prefix, "ssl-ca ssl-cert ssl-key insecure"), When: !usesTLS, Why: "the " + e.Role + "'s URL is not https, so nothing is encrypted"},
		{Flags: prefixed(prefix, "ssl-ca"), When: e.Insecure, Why: "the " + e.Role + "'s certificate is not verified under --" + prefix + "insecure"},
		{Flags: prefixed(prefix, "user password"), When: e.APIKey != "", Why: "the API key is sent to the " + e.Role + " instead"},
	}
}

func prefixed(prefix, names string) string {
	return prefix + strings.ReplaceAll(names, " ", " "+prefix)
}
