package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

// These lie below the ports that Linux and macOS give out on their own.
const firstPort, ports = 20_000, 12_000

// ClaimPort offers listen addresses on Loopback until one is free. While the claim is
// held, nothing else in a lab gets that port, even when its owner is starting or down:
// the claim is the UDP port of that number. A claim that is dropped ends by itself.
func ClaimPort(ctx context.Context, listen func(addr string) error) (port int, claim io.Closer, err error) {
	for range 100 {
		port = firstPort + rand.IntN(ports)
		addr := net.JoinHostPort(Loopback, strconv.Itoa(port))
		if claim, err = new(net.ListenConfig).ListenPacket(ctx, "udp", addr); err == nil {
			if err = listen(addr); err == nil {
				return port, claim, nil
			}
			_ = claim.Close() // nothing was sent
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return 0, nil, err
		}
	}
	return 0, nil, fmt.Errorf("no free port: %w", err)
}

// claimForChild claims a port that another process will listen on.
func claimForChild(ctx context.Context) (port int, claim io.Closer, err error) {
	return ClaimPort(ctx, func(addr string) error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return listener.Close()
	})
}
