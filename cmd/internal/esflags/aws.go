package esflags

import (
	"cmp"
	"fmt"
	"os"
	"regexp"

	"syncpipe/internal/indices/awssign"
)

var regionName = regexp.MustCompile(`^[a-z0-9-]*$`)

// signing returns nil unless a flag asks for signed requests.
func (e *Endpoint) signing() (*awssign.Options, error) {
	a := e.Access
	if !a.AWS && cmp.Or(a.AWSRegion, a.AWSProfile, a.AWSService) == "" {
		return nil, nil
	}
	if !regionName.MatchString(a.AWSRegion) {
		return nil, fmt.Errorf("the %s's AWS region is %q; want a name such as eu-west-1", e.Role, a.AWSRegion)
	}
	if a.AWSService != "" && a.AWSService != awssign.Managed && a.AWSService != awssign.Serverless {
		return nil, fmt.Errorf("the %s's AWS service is %q; want es or aoss", e.Role, a.AWSService)
	}
	return &awssign.Options{Scope: awssign.Scope{Region: a.AWSRegion, Service: a.AWSService}, Profile: a.AWSProfile}, nil
}

// prepareSigning refuses an account that was typed too. One from the environment or the config file ranks lower.
func (e *Endpoint) prepareSigning() error {
	user, password := e.accountInFlagsOrURLs()
	if user != "" || password.Given || e.Access.APIKey != "" {
		return fmt.Errorf("requests to the %s can't have both an AWS signature and an account or an API key", e.Role)
	}
	return keepRecordsFromSDK()
}

// keepRecordsFromSDK gives os.Stdin the terminal, or nothing. The SDK hands os.Stdin to a profile's
// credential_process, which would eat records if it asked a question. cli.Env keeps the real one.
func keepRecordsFromSDK() error {
	input, err := os.Open("/dev/tty")
	if err != nil {
		input, err = os.Open(os.DevNull)
	}
	if err == nil {
		os.Stdin = input
	}
	return err
}
