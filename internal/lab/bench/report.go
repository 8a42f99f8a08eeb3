package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

const megabyte = 1_000_000

// table gives a line to each peer of each row. Targets don't apply to scaled-down data.
func table(results []result, judged bool) string {
	lines := []string{
		"| work | syncpipe | beside | ratio | peak memory | target | met |",
		"|---|---|---|---|---|---|---|",
	}
	for _, r := range results {
		for _, peer := range r.peers {
			ratio := float64(peer.median()) / float64(r.ours.median())
			target, met := fmt.Sprintf("%gx", peer.speedup), ratio >= peer.speedup
			if r.memoryLimit > 0 {
				target += fmt.Sprintf(", under %d MB", r.memoryLimit/megabyte)
				met = met && slices.Max(r.ours.peaks) < r.memoryLimit
			}
			verdict := "**no**"
			switch {
			case !judged:
				verdict = "not judged"
			case met:
				verdict = "yes"
			}
			lines = append(lines, fmt.Sprintf("| %s | %s | `%s` %s | %.2fx | %s; %s | %s | %s |",
				r.work, seconds(r.ours.median()), peer.name, seconds(peer.median()), ratio,
				memory(r.ours), memory(peer), target, verdict))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f s", d.Seconds()) }

func memory(s score) string {
	parts := make([]string, len(s.peaks))
	for i, peak := range s.peaks {
		parts[i] = fmt.Sprintf("%s %.0f MB", s.pipeline[i].name(), float64(peak)/megabyte)
	}
	return strings.Join(parts, ", ")
}

// conditions says what a reader needs in order to repeat the measurement.
func conditions(results []result, f flags) string {
	var versions []string
	for _, r := range results {
		for _, peer := range r.peers {
			if v := firstLine(peer.version); !slices.Contains(versions, v) {
				versions = append(versions, v)
			}
		}
	}
	return fmt.Sprintf("\n- Medians of %d alternating runs after a warm-up, at scale %g. Memory is that of a command's largest process.\n"+
		"- Machine: %s, %d cores, %s, %s.\n- Peers: %s.\n",
		f.Runs, f.Scale, processor(), runtime.NumCPU(), firstLine(command{"uname", "-srm"}), runtime.Version(),
		strings.Join(versions, "; "))
}

func processor() string {
	if runtime.GOOS == "darwin" {
		return firstLine(command{"sysctl", "-n", "machdep.cpu.brand_string"})
	}
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		return string(m[1])
	}
	return "unknown processor"
}

func firstLine(c command) string {
	out, err := exec.Command(c[0], c[1:]...).Output()
	if err != nil {
		return c.name() + " unknown"
	}
	line, _, _ := strings.Cut(string(out), "\n")
	return strings.Join(strings.Fields(line), " ")
}
