package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report/plan"
)

var errOtherEnvironment = errors.New("this is not the plan's environment")

// checkIdentities makes sure that the plan, its approval, the worker and the environment are
// still the ones that the experiment began with. It runs before the first change and every later one.
func (x *experiment) checkIdentities(ctx context.Context) error {
	return inOrder(
		func() error { return withStopCode("plan_changed", x.checkPlanFile()) },
		func() error { return withStopCode("worker_changed", x.checkWorker()) },
		func() error { return withStopCode("not_approved", x.checkApproval(ctx)) },
		func() error { return withStopCode("environment_changed", x.checkEnvironment(ctx)) },
	)
}

func (x *experiment) checkPlanFile() error {
	_, now, err := x.options.readPlan()
	if err != nil {
		return err
	}
	if now.Digest() != x.plan.Digest() {
		return errors.New("the plan has changed since the experiment began")
	}
	return nil
}

func (x *experiment) checkWorker() error {
	worker := x.plan.Lab.Worker
	switch now, err := x.digestOf(worker.Process); {
	case err != nil:
		return err
	case now != x.report.WorkerDigest:
		return errors.New("the worker's files have changed since the experiment began")
	case worker.Digest != "" && now != worker.Digest:
		return fmt.Errorf("the worker's digest is %s, and the plan wants %s", now, worker.Digest)
	default:
		return nil
	}
}

func (x *experiment) checkApproval(ctx context.Context) error {
	if x.options.Approved == nil {
		return nil
	}
	approved, err := x.options.Approved(ctx, x.plan.ID, x.plan.Digest())
	if err != nil {
		return stopf("approval_unknown", "could not ask the server whether the plan is approved: %w", err)
	}
	if !approved {
		return fmt.Errorf("this revision of plan %s is not approved. "+
			"To ask for approval, or to see where it stands, run sluice plan send with the plan's file", x.plan.ID)
	}
	return nil
}

func (x *experiment) checkEnvironment(ctx context.Context) error {
	source := x.plan.Lab.Evidence.Environment
	if source.Probe == "" || !x.servicesUp {
		return nil
	}
	name, err := x.round("preflight").Text(ctx, source)
	if err != nil {
		return fmt.Errorf("ask the environment its name: %w", err)
	}
	if name != x.plan.Environment {
		return fmt.Errorf("%w: it calls itself %.80q, not %q", errOtherEnvironment, name, x.plan.Environment)
	}
	return nil
}

// digestOf covers each process's program, the files that its arguments name, and those that the plan adds.
func (x *experiment) digestOf(processes ...plan.Process) (string, error) {
	var sums []string
	for _, process := range processes {
		files, err := x.filesOf(process)
		if err != nil {
			return "", err
		}
		for _, file := range files {
			sum, err := x.digests.of(file)
			if err != nil {
				return "", err
			}
			sums = append(sums, sum)
		}
	}
	return "sha256:" + hexDigest(sums...), nil
}

func (x *experiment) filesOf(process plan.Process) ([]string, error) {
	program, err := x.caller("preflight").Expand(process.Command[0])
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(program, '/') {
		program = x.resolve(program)
	}
	program, err = exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	files := []string{program}
	for _, argument := range process.Command[1:] {
		info, err := os.Stat(x.resolve(argument))
		if err == nil && info.Mode().IsRegular() && len(probe.References(argument)) == 0 {
			files = append(files, x.resolve(argument))
		}
	}
	for _, file := range process.Files {
		files = append(files, x.resolve(file))
	}
	return files, nil
}

func (x *experiment) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(x.options.Dir, path)
}

// digester hashes files. It reads a large one again only if its size, time or inode has changed.
type digester struct{ known sync.Map }

type knownFile struct {
	info os.FileInfo
	sum  string
}

func (d *digester) of(path string) (string, error) {
	const large = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	stored, _ := d.known.Load(path)
	if was, ok := stored.(knownFile); ok && info.Size() > large && was.matches(info) {
		return was.sum, nil
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	sum := fmt.Sprintf("%x", hash.Sum(nil))
	d.known.Store(path, knownFile{info, sum})
	return sum, nil
}

func (k knownFile) matches(info os.FileInfo) bool {
	return os.SameFile(k.info, info) && k.info.Size() == info.Size() && k.info.ModTime().Equal(info.ModTime())
}
