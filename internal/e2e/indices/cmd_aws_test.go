package indices

import (
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/lab/sigcheck"
)

// signatureProxies holds the *sigcheck.Proxy of each running scenario's URL.
var signatureProxies sync.Map

// cmdAWS has two forms:
//
//	aws SIDE start REGION SERVICE   demand signatures in front of $SOURCE or $TARGET as it is now
//	aws SIDE key|expire ID SECRET [TOKEN]
func cmdAWS(ts *testscript.TestScript, args []string) {
	if len(args) < 4 {
		ts.Fatalf("usage: aws SIDE start REGION SERVICE, or aws SIDE key|expire ID SECRET [TOKEN]")
	}
	variable, verb := strings.ToUpper(args[0]), args[1]
	if verb == "start" {
		startSignatureProxy(ts, variable, args[2], args[3])
		return
	}
	proxy, started := signatureProxies.Load(ts.Getenv(variable))
	if !started || (verb != "key" && verb != "expire") {
		ts.Fatalf("want start first, and then key or expire")
	}
	proxy.(*sigcheck.Proxy).SetKey(args[2], sigcheck.Key{Secret: args[3], Token: strings.Join(args[4:], ""), Expired: verb == "expire"})
}

func startSignatureProxy(ts *testscript.TestScript, variable, region, service string) {
	// Lest a scenario without credentials have the SDK look for them on the network.
	ts.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	proxy, err := sigcheck.Start(ts.Getenv(variable), region, service)
	ts.Check(err)
	signatureProxies.Store(proxy.URL, proxy)
	ts.Defer(func() {
		signatureProxies.Delete(proxy.URL)
		proxy.Close()
	})
	ts.Setenv(variable, proxy.URL)
}
