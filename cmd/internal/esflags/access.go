// Package esflags has the flags that esdump shares with apply es.
package esflags

import (
	"cmp"
	"slices"
	"strings"

	"syncpipe/internal/cli"
)

// Access says how to get into one cluster.
type Access struct {
	User     string       `short:"u" placeholder:"USER" help:"The account, for basic authentication."`
	Password cli.Password `short:"p" help:"Its password. With no word after it, ask."`
	APIKey   string       `name:"api-key" placeholder:"KEY" help:"An API key, encoded or as id:key."`
	Header   []string     `sep:"none" placeholder:"'NAME: VALUE'" help:"Send this header too."`
	SSLCA    string       `name:"ssl-ca" placeholder:"FILE" help:"The authority that signed the server's certificate."`
	SSLCert  string       `name:"ssl-cert" placeholder:"FILE" help:"Our certificate."`
	SSLKey   string       `name:"ssl-key" placeholder:"FILE" help:"Its key."`
	Insecure bool         `help:"Don't verify the server's certificate."`

	AWS        bool   `name:"aws" help:"Sign requests for Amazon OpenSearch Service, with the usual AWS credentials."`
	AWSProfile string `name:"aws-profile" placeholder:"NAME" help:"Sign with this profile's credentials."`
	AWSRegion  string `name:"aws-region" placeholder:"REGION" help:"Sign for this region, where the host's name doesn't tell."`
	AWSService string `name:"aws-service" placeholder:"es|aoss" help:"Sign for this service, where the host's name doesn't tell."`
}

// TargetAccess is Access under the flags for the target, which inherits nothing:
// one cluster's secrets are not sent to another.
type TargetAccess struct {
	User     string       `name:"target.user" placeholder:"USER" help:"As --user."`
	Password cli.Password `name:"target.password" placeholder:"PASSWORD" help:"As --password."`
	APIKey   string       `name:"target.api-key" placeholder:"KEY" help:"As --api-key."`
	Header   []string     `name:"target.header" sep:"none" placeholder:"'NAME: VALUE'" help:"As --header."`
	SSLCA    string       `name:"target.ssl-ca" placeholder:"FILE" help:"As --ssl-ca."`
	SSLCert  string       `name:"target.ssl-cert" placeholder:"FILE" help:"As --ssl-cert."`
	SSLKey   string       `name:"target.ssl-key" placeholder:"FILE" help:"As --ssl-key."`
	Insecure bool         `name:"target.insecure" help:"As --insecure."`

	AWS        bool   `name:"target.aws" help:"As --aws."`
	AWSProfile string `name:"target.aws-profile" placeholder:"NAME" help:"As --aws-profile."`
	AWSRegion  string `name:"target.aws-region" placeholder:"REGION" help:"As --aws-region."`
	AWSService string `name:"target.aws-service" placeholder:"es|aoss" help:"As --aws-service."`
}

// Or fills what is not set from another Access. The headers of both are sent.
func (a Access) Or(b Access) Access {
	return Access{
		User:     cmp.Or(a.User, b.User),
		Password: cmp.Or(a.Password, b.Password),
		APIKey:   cmp.Or(a.APIKey, b.APIKey),
		Header:   slices.Concat(a.Header, b.Header),
		SSLCA:    cmp.Or(a.SSLCA, b.SSLCA),
		SSLCert:  cmp.Or(a.SSLCert, b.SSLCert),
		SSLKey:   cmp.Or(a.SSLKey, b.SSLKey),
		Insecure: a.Insecure || b.Insecure,

		AWS:        a.AWS || b.AWS,
		AWSProfile: cmp.Or(a.AWSProfile, b.AWSProfile),
		AWSRegion:  cmp.Or(a.AWSRegion, b.AWSRegion),
		AWSService: cmp.Or(a.AWSService, b.AWSService),
	}
}

// AccessNames lists the flags of an Access, for a cli.Rule. prefix is "" or "target.".
func AccessNames(prefix string) string {
	return prefixed(prefix, "user password api-key header ssl-ca ssl-cert ssl-key insecure aws aws-profile aws-region aws-service")
}

func prefixed(prefix, names string) string {
	return prefix + strings.ReplaceAll(names, " ", " "+prefix)
}

// Link holds for every cluster of a command.
type Link struct {
	Compress bool         `help:"Use gzip. It pays only on a slow link."`
	Timeout  cli.Duration `default:"5m" placeholder:"TIME" help:"Give up on a request after this long (default: ${default})."`
}

// Counterparts answer the flags for MySQL that esdump and apply es lack.
var Counterparts = cli.Counterparts{
	"--ssl-mode":        "an https:// URL, with --ssl-ca or --insecure",
	"--target.ssl-mode": "an https:// URL, with --target.ssl-ca or --target.insecure",
	"--config-file":     "--config",
}
