package main

import (
	"cmp"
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

// table is told whether to judge, since targets don't apply to scaled-down data.
func table(results []result, judged bool) string {
	var text strings.Builder
	text.WriteString("| row | work | syncpipe | beside | ratio | peak memory | bytes sent | target | met |\n|---|---|---|---|---|---|---|---|---|\n")
	for _, r := range results {
		text.WriteString(r.lines(judged))
	}
	return text.String()
}

// lines gives a line of the table to each peer.
func (r result) lines(judged bool) string {
	var text strings.Builder
	line := func(beside, memory, traffic, verdict string) {
		fmt.Fprintf(&text, "| `%s` | %s | %s | %s | %s | %s | %s |\n", r.name, r.work, r.ours.time(), beside, memory, traffic, verdict)
	}
	if len(r.peers) == 0 && r.link != nil {
		line(fmt.Sprintf("the link | %.0f round trips", r.roundTrips()), memory(r.ours), "-", r.verdict(score{}, judged))
	} else if len(r.peers) == 0 {
		line("- | -", memory(r.ours), "-", r.verdict(score{}, judged))
	}
	for i, peer := range r.peers {
		verdict := "- | -"
		if i == 0 || peer.speedup > 0 {
			verdict = r.verdict(peer, judged)
		}
		line(fmt.Sprintf("`%s` %s | %.3gx", peer.name, peer.time(), r.ratio(peer)), memory(r.ours)+"; "+memory(peer), traffic(r.ours, peer), verdict)
	}
	return text.String()
}

func (r result) ratio(peer score) float64 { return float64(peer.median()) / float64(r.ours.median()) }

func (r result) roundTrips() float64 { return float64(r.ours.median()) / float64(r.link.roundTrip) }

// verdict fills the last two columns.
func (r result) verdict(peer score, judged bool) string {
	target, met := r.judge(peer)
	if peer.aim > 0 {
		target += fmt.Sprintf("; aim %.3gx", peer.aim)
	}
	if r.link != nil {
		target += fmt.Sprintf("; aim %d round trips", r.link.aim)
	}
	if r.timeAim > 0 {
		target += fmt.Sprintf("; aim %g s", r.timeAim.Seconds())
	}
	switch {
	case !judged:
		return target + " | not judged"
	case met:
		return target + " | yes"
	}
	return target + " | **no**"
}

func (s score) time() string {
	if len(s.times) == 1 {
		return seconds(s.median()) + " (1 run)"
	}
	return seconds(s.median())
}

// judge spells the row's targets, and says whether all of them were met.
func (r result) judge(peer score) (target string, met bool) {
	var targets []string
	met = true
	if peer.speedup > 0 {
		targets = append(targets, fmt.Sprintf("%.3gx", peer.speedup))
		met = r.ratio(peer) >= peer.speedup
	}
	if peer.thrift > 0 {
		targets = append(targets, fmt.Sprintf("1/%d of its bytes", peer.thrift))
		met = met && r.ours.sent*peer.thrift <= peer.sent
	}
	if peer.allowance > 0 {
		targets = append(targets, fmt.Sprintf("at most %.3g times its bytes", peer.allowance))
		met = met && float64(r.ours.sent) <= peer.allowance*float64(peer.sent)
	}
	if r.timeLimit > 0 {
		targets = append(targets, fmt.Sprintf("within %g s", r.timeLimit.Seconds()))
		met = met && r.ours.median() <= r.timeLimit
	}
	if r.link != nil {
		targets = append(targets, fmt.Sprintf("within %d round trips", r.link.most))
		met = met && r.roundTrips() <= float64(r.link.most)
	}
	if r.memoryLimit > 0 {
		targets = append(targets, fmt.Sprintf("under %d MB", r.memoryLimit/megabyte))
		met = met && slices.Max(r.ours.peaks) < r.memoryLimit
	}
	if r.sentLimit > 0 {
		targets = append(targets, fmt.Sprintf("under %d MB sent", r.sentLimit/megabyte))
		met = met && r.ours.sent < r.sentLimit
	}
	return strings.Join(targets, ", "), met
}

func traffic(ours, peer score) string {
	if ours.sent == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f MB; %.2f MB", float64(ours.sent)/megabyte, float64(peer.sent)/megabyte)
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
			if peer.version == nil {
				continue
			}
			if v := firstLine(peer.version); !slices.Contains(versions, v) {
				versions = append(versions, v)
			}
		}
	}
	exception := ""
	if f.Headline {
		exception = fmt.Sprintf(" (of %d with none, for fills and the dump)", min(f.Runs, longRuns))
	}
	return fmt.Sprintf("\n- Medians of %d alternating runs after a warm-up%s, unless marked \"1 run\", at scale %g. Memory is that of a command's largest process.\n"+
		"- Machine: %s, %d cores, %s, %s.\n- Peers: %s.\n",
		f.Runs, exception, f.Scale, processor(), runtime.NumCPU(), firstLine(command{"uname", "-srm"}), runtime.Version(),
		cmp.Or(strings.Join(versions, "; "), "none"))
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
