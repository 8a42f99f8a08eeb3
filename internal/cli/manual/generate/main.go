// Generate writes the man pages and completions for scripts/install and scripts/release.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"syncpipe/internal/cli/manual"
)

type command struct {
	Share     string   `required:"" help:"The folder to fill, laid out like /usr/share."`
	Version   string   `required:"" help:"For the foot of each page."`
	Time      int64    `required:"" help:"The pages' date, in seconds since 1970."`
	Programs  []string `name:"program" sep:"none" help:"The path of a built program."`
	FrontEnds []string `name:"front-end" sep:"none" help:"The path of a front end."`
}

func (c *command) Run() error {
	pages, err := c.describe()
	if err != nil {
		return err
	}
	date := time.Unix(c.Time, 0).UTC().Format(time.DateOnly)
	for _, page := range pages {
		name := page.SafeName()
		for path, text := range map[string]string{
			"man/man1/" + name + ".1":                     manual.Man(page, pages, c.Version, date),
			"bash-completion/completions/" + name:         manual.Bash(page),
			"zsh/site-functions/_" + name:                 manual.Zsh(page),
			"fish/vendor_completions.d/" + name + ".fish": manual.Fish(page),
		} {
			path = filepath.Join(c.Share, path)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *command) describe() ([]manual.Page, error) {
	pages := make([]manual.Page, len(c.Programs))
	for i, path := range c.Programs {
		description, err := ask(path, "--describe")
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(description, &pages[i]); err != nil {
			return nil, fmt.Errorf("%s --describe: %w", path, err)
		}
	}
	for _, path := range c.FrontEnds {
		help, err := ask(path, "--help")
		if err != nil {
			return nil, err
		}
		page, err := manual.FromHelp(filepath.Base(path), string(help), pages)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	return pages, nil
}

func ask(path, flag string) ([]byte, error) {
	cmd := exec.CommandContext(context.Background(), path, flag)
	cmd.Stderr = os.Stderr
	answer, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", path, flag, err)
	}
	return answer, nil
}

func main() {
	ctx := kong.Parse(&command{})
	ctx.FatalIfErrorf(ctx.Run())
}
