package indices

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices/awssign"
)

// sign has the dialer sign every request, if the options ask for that.
func (d *dialer) sign(ctx context.Context) error {
	if d.options.AWS == nil {
		return nil
	}
	if d.header.Get("Authorization") != "" {
		return fmt.Errorf("requests to the %s can't have both an AWS signature and an Authorization header", d.options.Role)
	}
	ctx, cancel := context.WithTimeout(ctx, d.options.Timeout)
	defer cancel()
	signer, err := awssign.NewTransport(ctx, *d.options.AWS, d.options.Addresses[0].Hostname(), d.transport)
	if errors.Is(err, awssign.ErrNoRegion) {
		err = fmt.Errorf("%w; name it with %s-region", err, d.options.awsFlag())
	}
	if err != nil {
		return fmt.Errorf("cannot sign requests to the %s: %w", d.options.Role, err)
	}
	d.transport, d.signedFor = signer, signer.Scope
	return nil
}

func (o Options) awsFlag() string {
	if o.Role == "target" {
		return "--target.aws"
	}
	return "--aws"
}

// refuseAmazonServerless ends a run that could neither read an index whole nor see its own writes.
// The missing GET / tells that the service is still as limited as its manual says.
func (d dialer) refuseAmazonServerless(ctx context.Context, address *url.URL, cluster *Cluster) error {
	if d.signedFor.Service != awssign.Serverless && awssign.ScopeOfHost(address.Hostname()).Service != awssign.Serverless {
		return nil
	}
	body, err := cluster.Do(ctx, func() esapi.Request { return esapi.InfoRequest{} })
	if err != nil {
		return fmt.Errorf("%w; Amazon OpenSearch Serverless is not supported, since it has no GET /, no scroll and no refresh", err)
	}
	body.Close()
	return nil
}

// explainAmazon adds to the refusal of a first request what was signed, or that nothing was.
func (d dialer) explainAmazon(address *url.URL, err error) error {
	refused := Status(err) == http.StatusForbidden || Status(err) == http.StatusUnauthorized
	switch {
	case refused && d.options.AWS != nil:
		return fmt.Errorf("%w; the request was signed for the service %s in %s", err, d.signedFor.Service, d.signedFor.Region)
	case refused && awssign.ScopeOfHost(address.Hostname()).Service == awssign.Managed:
		return fmt.Errorf("%w; if the domain wants signed requests, add %s", err, d.options.awsFlag())
	}
	return err
}
