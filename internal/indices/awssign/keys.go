package awssign

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
)

// renewAhead keeps credentials from running out while a request is on its way.
const renewAhead = 30 * time.Second

// A keyring has the credentials of one profile, or those that the SDK finds by default.
type keyring struct {
	profile string
	// region is for the SDK's own requests, as to assume a role, where its settings name none.
	region string

	mu       sync.Mutex
	provider aws.CredentialsProvider
}

// load reads the SDK's environment and files, and returns the region that they name.
func (k *keyring) load(ctx context.Context) (string, error) {
	files, err := openSharedFiles()
	if err != nil {
		return "", fmt.Errorf("cannot read the AWS settings: %w", err)
	}
	defer files.close()
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigFiles([]string{files.config}),
		config.WithSharedCredentialsFiles([]string{files.credentials}),
		config.WithSharedConfigProfile(k.profile),
		config.WithDefaultRegion(k.region),
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewAhead }),
	)
	if err != nil {
		return "", fmt.Errorf("cannot read the AWS settings: %w", err)
	}
	k.provider = settings.Credentials
	return settings.Region, nil
}

// current renews credentials that say when they expire.
func (k *keyring) current(ctx context.Context) (aws.Credentials, error) {
	k.mu.Lock()
	provider := k.provider
	k.mu.Unlock()
	return retrieve(ctx, provider)
}

// replace looks for other credentials than those that a server has called expired. The SDK
// reads its files only once, while tools for single sign-on write new keys into them.
func (k *keyring) replace(ctx context.Context, expired aws.Credentials) (fresh aws.Credentials, found bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	// Another request may have been here first.
	fresh, err := retrieve(ctx, k.provider)
	if err == nil && !sameKeys(fresh, expired) {
		return fresh, true
	}
	if _, err := k.load(ctx); err != nil {
		return fresh, false
	}
	fresh, err = retrieve(ctx, k.provider)
	return fresh, err == nil && !sameKeys(fresh, expired)
}

func sameKeys(a, b aws.Credentials) bool {
	return a.AccessKeyID == b.AccessKeyID && a.SessionToken == b.SessionToken
}

func retrieve(ctx context.Context, provider aws.CredentialsProvider) (aws.Credentials, error) {
	keys, err := provider.Retrieve(ctx)
	switch {
	case err == nil:
		return keys, nil
	case strings.Contains(err.Error(), "parse failed of process output"):
		// The SDK's message quotes that output, secrets and all.
		return keys, errors.New("no AWS credentials: what the profile's credential_process prints is not the JSON that AWS specifies")
	}
	return keys, fmt.Errorf("no AWS credentials: %w", err)
}
