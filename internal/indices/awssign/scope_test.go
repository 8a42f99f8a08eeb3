package awssign

import "testing"

func TestTheHostGivesTheScope(t *testing.T) {
	for host, want := range map[string]Scope{
		"search-logs-abc.eu-west-1.es.amazonaws.com":              {"eu-west-1", Managed},
		"VPC-Logs-abc.US-GOV-WEST-1.es.amazonaws.com.":            {"us-gov-west-1", Managed},
		"search-logs-abc.cn-north-1.es.amazonaws.com.cn":          {"cn-north-1", Managed},
		"search-us-east-1.aos.ap-southeast-2.on.aws":              {"ap-southeast-2", Managed},
		"search-logs.aos.cn-north-1.on.amazonwebservices.com.cn":  {"cn-north-1", Managed},
		"abc123.us-east-2.aoss.amazonaws.com":                     {"us-east-2", Serverless},
		"abc123.aoss.us-east-2.on.aws":                            {"us-east-2", Serverless},
		"search-logs-abc.eu-west-1.es.amazonaws.com.example.test": {},
		"ec2-1.eu-west-1.compute.amazonaws.com":                   {},
		"127.0.0.1":                                               {},
	} {
		if got := ScopeOfHost(host); got != want {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
}
