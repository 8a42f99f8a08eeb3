package copystream

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"slices"
	"sync"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/remote"
)

const (
	// An ssh channel has at most 2 MB under way, so on a long link one alone is slow.
	// maxStreams stays below the 10 logins at a time that sshd allows by default.
	maxStreams = 8
	// The further logins are worth their cost only once widenAfter bytes of content have passed.
	widenAfter = 8 << 20
)

// Options say how the far side is reached, and what it holds.
type Options struct {
	At       files.Place
	Settings remote.Settings
	Terms    copyside.Terms
	// Throttle, if set, waits until so many bytes may pass.
	Throttle func(ctx context.Context, bytes int) error
	Log      *slog.Logger
}

// A Client is the copyside.Side on another machine. It logs in when it is first asked, and again after a lost connection.
type Client struct {
	options Options

	mu      sync.Mutex
	streams []*stream
	// carried counts the bytes of content since the first of the streams was started.
	carried int
	closed  bool
}

// NewClient returns a Client, which must be closed.
func NewClient(options Options) *Client { return &Client{options: options} }

// Ask implements copyside.Side.
func (c *Client) Ask(ctx context.Context, request *copyside.Request) (*copyside.Answer, error) {
	s, err := c.leastBusy()
	if err != nil {
		return nil, err
	}
	answer, err := s.ask(ctx, request)
	if err == nil {
		c.count(len(request.Payload) + len(answer.Payload))
	}
	return answer, err
}

func (c *Client) leastBusy() (*stream, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errors.New("the connection has been closed")
	}
	c.streams = slices.DeleteFunc(c.streams, func(s *stream) bool {
		ended := s.hasEnded()
		if ended {
			c.options.Log.Debug("a stream has ended: " + s.err.Error())
		}
		return ended
	})
	if len(c.streams) == 0 {
		first, err := startStream(&c.options, mayPrompt)
		if err != nil {
			return nil, err
		}
		c.streams, c.carried = []*stream{first}, 0
	}
	best := c.streams[0]
	for _, s := range c.streams[1:] {
		if s.greeted.Load() && len(s.slots) < len(best.slots) {
			best = s
		}
	}
	return best, nil
}

// mayPrompt leaves the remote shell the terminal, but deaf to a first Ctrl-C, after which the work in flight is finished.
func mayPrompt(ctx context.Context, name string, args ...string) *exec.Cmd {
	return child.Foreground(ctx, "/bin/sh", append([]string{"-c", `trap '' INT; exec "$@"`, "sh", name}, args...)...)
}

// count starts the other streams when their time has come. They can't prompt, and the job does without those that fail.
func (c *Client) count(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wasBelow := c.carried < widenAfter
	c.carried += bytes
	if !wasBelow || c.carried < widenAfter || c.closed {
		return
	}
	for range maxStreams - len(c.streams) {
		if s, err := startStream(&c.options, neverPrompts); err == nil {
			c.streams = append(c.streams, s)
		}
	}
}

func neverPrompts(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := child.Command(ctx, name, args...)
	// Without a terminal, ssh would ask in a window.
	cmd.Env = append(cmd.Environ(), "SSH_ASKPASS_REQUIRE=never")
	return cmd
}

// Close ends the far sides.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, s := range c.streams {
		s.hangUp(nil)
	}
	for _, s := range c.streams {
		<-s.ended
	}
}
