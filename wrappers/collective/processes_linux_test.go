package collective

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

// These tests start a process for each rank, which plays one of the parts in parts_linux_test.go.

// A process is a rank. It says "cue" when the test is to act.
type process struct {
	cmd    *exec.Cmd
	cued   chan struct{}
	ended  chan struct{}
	output bytes.Buffer
}

func needGPU(t *testing.T) {
	cudatest.RequireGPU(t)
	if err := library.load(); err != nil {
		if os.Getenv("CUDAGEN_REQUIRE_GPU") == "1" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	t.Parallel()
}

// playArguments are for this test binary.
var playArguments = []string{"-test.run=^TestPart$", "-test.v", "-test.timeout=50s"}

func launch(t *testing.T, part string, env []string, name string, args ...string) *process {
	p := &process{cued: make(chan struct{}), ended: make(chan struct{})}
	p.cmd = exec.CommandContext(within(t, time.Minute), name, args...)
	// The machine's own settings could take NCCL off the loopback address.
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "NCCL_") && !strings.HasPrefix(v, "NCCL_DEBUG")
	})
	p.cmd.Env = append(p.cmd.Env, "CUDAGEN_TEST_PART="+part, "NCCL_IB_DISABLE=1", "NCCL_NET=Socket")
	p.cmd.Env = append(p.cmd.Env, env...)
	out := Must(p.cmd.StdoutPipe())(t)
	p.cmd.Stderr = p.cmd.Stdout
	OK(t, p.cmd.Start())
	go func() {
		defer close(p.ended)
		for lines := bufio.NewScanner(io.TeeReader(out, &p.output)); lines.Scan(); {
			if lines.Text() == "cue" {
				close(p.cued)
			}
		}
		_ = p.cmd.Wait() // ProcessState has it
	}()
	t.Cleanup(func() {
		<-p.ended
		t.Logf("%v, %v:\n%s", env, p.cmd.ProcessState, &p.output)
	})
	return p
}

// play starts the first n ranks of a job.
func play(t *testing.T, part string, n int, env ...string) (ranks []*process) {
	self := Must(os.Executable())(t)
	for rank := range n {
		own := append([]string{fmt.Sprint("RANK=", rank)}, env...)
		ranks = append(ranks, launch(t, part, own, self, playArguments...))
	}
	return ranks
}

func variables(t *testing.T, size int) []string {
	return []string{fmt.Sprint("WORLD_SIZE=", size), "MASTER_ADDR=127.0.0.1", "MASTER_PORT=" + freePort(t)}
}

func idOf(h *Host) string { return "CUDAGEN_TEST_ID=" + string(h.ID()) }

func awaitCues(t *testing.T, ranks []*process) {
	for _, p := range ranks {
		select {
		case <-p.cued:
		case <-p.ended:
			t.Fatal("a rank has ended before its cue")
		}
	}
}

func allPass(t *testing.T, ranks []*process) {
	for _, p := range ranks {
		<-p.ended
		if !p.cmd.ProcessState.Success() || !strings.Contains(p.output.String(), "--- PASS: TestPart") {
			t.Errorf("a rank has failed: %v", p.cmd.ProcessState)
		}
	}
}

func TestOneProcess(t *testing.T) {
	needGPU(t)
	allPass(t, play(t, "operations", 1, variables(t, 1)...))
}

func TestTwoProcessesByAnID(t *testing.T) {
	needGPU(t)
	host, again := Keep(Listen(loopback, 2))(t), Keep(Listen(loopback, 2))(t)
	allPass(t, play(t, "operations", 2, idOf(host), "CUDAGEN_TEST_AGAIN="+string(again.ID())))
}

func TestFourProcessesByTheVariables(t *testing.T) {
	needGPU(t)
	allPass(t, play(t, "operations", 4, variables(t, 4)...))
}

func TestTwoProcessesUnderTorchrun(t *testing.T) {
	needGPU(t)
	torchrun, err := exec.LookPath("torchrun")
	if err != nil {
		t.Skip(err)
	}
	args := []string{"--nproc-per-node=2", "--master-addr=127.0.0.1", "--master-port=" + freePort(t), "--no-python"}
	args = append(append(args, Must(os.Executable())(t)), playArguments...)
	allPass(t, []*process{launch(t, "twice", nil, torchrun, args...)})
}

func TestOneOfFourIsKilledInMidReduce(t *testing.T) {
	needGPU(t)
	again := Keep(Listen(loopback, 3))(t)
	ranks := play(t, "survivor", 4, append(variables(t, 4), "CUDAGEN_TEST_AGAIN="+string(again.ID()))...)
	awaitCues(t, ranks)
	OK(t, ranks[3].cmd.Process.Kill())
	allPass(t, ranks[:3])
}

func TestRankZeroOfTwoIsKilledInAGraph(t *testing.T) {
	needGPU(t)
	ranks := play(t, "survivor of a graph", 2, variables(t, 2)...)
	awaitCues(t, ranks)
	OK(t, ranks[0].cmd.Process.Kill())
	allPass(t, ranks[1:])
}

// Rank 0 has the host, so rank 2 does not hear of rank 1's abort.
func TestRankZeroOfThreeIsStoppedInMidReduce(t *testing.T) {
	needGPU(t)
	ranks := play(t, "impatient", 3, variables(t, 3)...)
	awaitCues(t, ranks)
	OK(t, ranks[0].cmd.Process.Signal(syscall.SIGSTOP))
	allPass(t, ranks[1:])
	OK(t, ranks[0].cmd.Process.Signal(syscall.SIGCONT))
	allPass(t, ranks[:1])
}

func TestOneOfFourNeverComes(t *testing.T) {
	needGPU(t)
	allPass(t, play(t, "jilted", 3, idOf(Keep(Listen(loopback, 4))(t))))
}

func TestAPeerMeetsButNeverStartsNCCL(t *testing.T) {
	needGPU(t)
	host := Keep(Listen(loopback, 2))(t)
	ranks := play(t, "jilted", 1, idOf(host))
	seated(t, arrive(patiently(t), host.venue, 1))
	allPass(t, ranks)
}

func TestAPeerLivesButTakesNoPart(t *testing.T) {
	needGPU(t)
	allPass(t, play(t, "idle peer", 2, variables(t, 2)...))
}

func TestAPeerTakesNoPartInAFlood(t *testing.T) {
	needGPU(t)
	calls := play(t, "flood of calls", 2, variables(t, 2)...)
	launches := play(t, "flood of launches", 2, variables(t, 2)...)
	allPass(t, append(calls, launches...))
}

func TestTwoProcessesDisagree(t *testing.T) {
	needGPU(t)
	for _, difference := range []string{"reduction", "length", "type", "kind"} {
		host := Keep(Listen(loopback, 2))(t)
		allPass(t, play(t, "disagreeing", 2, idOf(host), "CUDAGEN_TEST_DIFFERENCE="+difference))
	}
}
