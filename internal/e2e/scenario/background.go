package scenario

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/harness"
)

// A background is a line of bash that runs in a process group of its own while the scenario goes on.
type background struct {
	cmd    *exec.Cmd
	exited chan struct{}
	result error
}

func cmdStart(ts *testscript.TestScript, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: start NAME LINE...")
	}
	s, name := Of(ts), args[0]
	if earlier := s.backgrounds[name]; earlier != nil && !earlier.hasExited() {
		ts.Fatalf("%s still runs", name)
	}
	// The trap makes bash outlast a signal, and tell how the commands have ended.
	argv := s.account.Argv(harness.Bash("trap : INT TERM; " + strings.Join(args[1:], " "))...)
	ctx, cancel := context.WithTimeout(context.Background(), harness.Hung)
	ts.Defer(cancel)
	b := &background{cmd: exec.CommandContext(ctx, argv[0], argv[1:]...), exited: make(chan struct{})}
	b.cmd.Dir, b.cmd.Env = ts.MkAbs("."), environment(ts)
	b.cmd.Stdout, b.cmd.Stderr = createOutput(ts, name+".out"), createOutput(ts, name+".err")
	b.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	b.cmd.Cancel = func() error { return b.signal(syscall.SIGKILL) }
	ts.Check(b.cmd.Start())
	go func() {
		defer close(b.exited)
		b.result = b.cmd.Wait()
	}()
	s.backgrounds[name] = b
	ts.Defer(func() {
		if !b.hasExited() {
			cancel()
			<-b.exited
			said, _ := os.ReadFile(ts.Getenv("WORK") + "/" + name + ".err") // it is only for the log
			ts.Logf("%s still ran, and had said:\n%.4000s", name, said)
		}
	})
}

// environment returns the scenario's variables, of which testscript gives no list.
func environment(ts *testscript.TestScript) []string {
	ts.Check(ts.Exec("bash", "-c", `env -0 >"$WORK/.environment"`))
	return strings.Split(strings.TrimSuffix(ts.ReadFile(ts.Getenv("WORK")+"/.environment"), "\x00"), "\x00")
}

func createOutput(ts *testscript.TestScript, name string) *os.File {
	file, err := os.Create(ts.Getenv("WORK") + "/" + name)
	ts.Check(err)
	ts.Defer(func() { _ = file.Close() }) // only the child has written
	return file
}

func (b *background) signal(signal syscall.Signal) error {
	return syscall.Kill(-b.cmd.Process.Pid, signal)
}

func (b *background) hasExited() bool {
	select {
	case <-b.exited:
		return true
	default:
		return false
	}
}

func startedAs(ts *testscript.TestScript, name string) *background {
	b := Of(ts).backgrounds[name]
	if b == nil {
		ts.Fatalf("nothing was started as %s", name)
	}
	return b
}

func cmdSignal(ts *testscript.TestScript, args []string) {
	if len(args) != 2 || unix.SignalNum("SIG"+args[1]) == 0 {
		ts.Fatalf("usage: signal NAME INT|TERM|KILL|STOP|CONT")
	}
	b := startedAs(ts, args[0])
	if b.hasExited() {
		ts.Fatalf("%s has ended already:\n%s", args[0], ts.ReadFile(ts.Getenv("WORK")+"/"+args[0]+".err"))
	}
	ts.Check(b.signal(unix.SignalNum("SIG" + args[1])))
}

func cmdEnded(ts *testscript.TestScript, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: ended NAME STATUS")
	}
	want, err := strconv.Atoi(args[1])
	ts.Check(err)
	b := startedAs(ts, args[0])
	<-b.exited
	stderr := ts.ReadFile(ts.Getenv("WORK") + "/" + args[0] + ".err")
	got, err := harness.ExitStatus(b.result)
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit status %d, want %d:\n%s", got, want, stderr)
	}
	_, err = io.WriteString(ts.Stdout(), ts.ReadFile(ts.Getenv("WORK")+"/"+args[0]+".out"))
	ts.Check(err)
	_, err = io.WriteString(ts.Stderr(), stderr)
	ts.Check(err)
}
