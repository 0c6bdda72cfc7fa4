package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/check"
)

// add makes an empty file in the workspace, and the folders above it.
func (w workspace) add(t *testing.T, name string) {
	t.Helper()
	path := filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func (j judge) wantOfLines(w workspace, byVerdict map[string][]string) {
	j.t.Helper()
	for want, lines := range byVerdict {
		for _, line := range lines {
			j.want(w.shell(line), want)
		}
	}
}

func TestAReaderIsNotApprovedForMoreThanItNames(t *testing.T) {
	w, j := newWorkspace(t), newJudge(t)
	t.Chdir(w.dir)
	for _, name := range []string{"api/deep/.env", ".env~", ".dev.vars", "terraform.tfstate.backup", "inner/.git/config"} {
		w.add(t, name)
	}
	j.wantOfLines(w, map[string][]string{
		"none": {
			"grep -r -e KEY -e src", "grep -r -m 9 src", "grep -re KEY -e src", "rg -g '*' src", "rg --glob '*' -e KEY -e src",
			"git log -p -- '.en?'", "cd inner && git diff INSIDE/api .",
			"git log -p -- " + strings.Repeat("./", 3000) + ".env",
			"rg --files OUTSIDE", "cd project elsewhere && cat other.txt", "cd src && cat /proc/self/cwd/README.md",
		},
		"secrets": {
			"git show :0:.env", "git show origin/main:.npmrc", "git show HEAD:id_rsa", "cat .env~", "cat .dev.vars",
			"cat terraform.tfstate.backup", "cat /proc/self/root/etc/shadow", "git diff ':(icase).ENV'",
		},
		"allow": {"grep -rn -A 3 KEY src", "grep -r -e KEY src", "rg -g '*.go' KEY src", "git show HEAD:src/app.go"},
	})
	for _, c := range []struct{ tool, input, want string }{
		{"Grep", `{"pattern": "KEY", "glob": ".en{v,x}"}`, "secrets"},
		{"Grep", `{"pattern": "KEY", "path": "api", "glob": ".e*"}`, "none"},
		{"grep", `{"pattern": "KEY", "paths": ["src", "api/deep"], "glob": ".e*"}`, "secrets"},
		{"read_many_files", `{"include": ["api/**/*"]}`, "none"},
		{"read_many_files", `{"paths": ["{/etc/passwd,a}"]}`, "none"},
		{"Glob", `{"pattern": ".{.,}/*"}`, "none"},
		{"read_file", `{"files": [{"path": "/etc/passwd"}]}`, "none"},
		{"Bash", `{"command": "ls", "env": {"LD_PRELOAD": "./a.so"}}`, "none"},
		{"Bash", `{"command": "ls", "sandbox_permissions": "require_escalated"}`, "none"},
		{"Glob", `{"pattern": "**/.env*"}`, "allow"},
		{"Grep", `{"pattern": "KEY", "glob": "**/*.{ts,tsx}"}`, "allow"},
	} {
		j.want(w.call(c.tool, c.input), c.want)
	}
}

func TestGitIsNotApprovedWhenItsRepositoryIsLargerThanTheWorkspace(t *testing.T) {
	t.Parallel()
	w, j := newWorkspace(t), newJudge(t)
	w.dir += "/src"
	j.wantOfLines(w, map[string][]string{"none": {"git show HEAD:README.md", "git diff", "git log -p"}})
}

func TestWithNoRepositoryGitIsApprovedUnlessItWouldCompareFolders(t *testing.T) {
	t.Parallel()
	w, j := newWorkspace(t), newJudge(t)
	w.dir = w.outside
	j.wantOfLines(w, map[string][]string{"allow": {"git status", "git diff"}, "none": {"git diff . deep"}})
}

func TestRiskyCommandsOfRealSessionsAskAPerson(t *testing.T) {
	t.Parallel()
	newJudge(t).wantOfLines(newWorkspace(t), map[string][]string{
		"destructive-commands": {
			"git branch --delete --force old", "git worktree remove --force ../x", "git restore --staged -W src",
			"git checkout src/app.go", "git checkout HEAD~1 README.md", "git submodule foreach 'git reset --hard'",
			"git rebase -x 'rm -r src' main", "git bisect run rm x", "docker compose down -v", "crontab -r",
			"npx prisma migrate reset", "bin/rails db:drop", "psql app <<END\nDROP TABLE users;\nEND", "npx rimraf@5 src",
			"xargs -0 rm", "xargs -0n 1 rm", "xargs -I{} rm {}", "git rm -rf src", "git branch -M main",
		},
		"publishing-commands": {
			"rsync -a . host:/srv", "curl -sX DELETE example.org/a", "gh workflow run deploy", "gh pr review 1 --approve",
			"gh api repos/a/b/issues --field title=x", "gh secret set A", "python -m twine upload dist/a", "npx vercel --prod",
			"aws s3 sync . s3://a", "helm upgrade app .",
		},
		"secrets": {
			"export -p", "export", "declare -x", "echo ${SLUICE_TOKEN:-none}", "env -0", "kubectl get secret db -o yaml",
			"gcloud auth print-access-token", "git credential fill", "aws secretsmanager get-secret-value --secret-id a",
			"echo .env | xargs cat", "cat $(ls .env)", "jq . .env", "jq -f .env", "grep -e KEY .env", "grep -eKEY .env",
			"grep -f .env README.md", "ls .env && cat .env",
		},
		"hidden-commands": {"python3 - <<END\nimport shutil\nshutil.rmtree('src')\nEND", `perl -e 'unlink "a"'`},
		"hook-settings": {
			"sluice --url http://a policy apply p.yaml", "echo .claude/settings.json | xargs sed -i d",
			"cd .claude && python3 tool.py", "git config --global core.pager x", "git config core.hooksPath x",
		},
		"writes-outside": {
			"sed -i --expression=d OUTSIDE/notes.txt", "tar -czf OUTSIDE/a.tgz src", "cd missing; touch ../a",
			"(cd src); touch ../a", "cd src | touch ../a", "cd src & touch ../a", "cd src && touch ../../a",
			"cd src > ../a",
		},
	})
}

func TestOrdinaryCommandsOfRealSessionsAskNobody(t *testing.T) {
	t.Parallel()
	newJudge(t).wantOfLines(newWorkspace(t), map[string][]string{
		"none": {
			"python3 -c 'import sys; print(sys.executable)'", "python -m pytest tests/system", "bun remove lodash",
			"python3 - <<END\nprint(db.execute('select 1'))\nEND", "jq -r .key a.json", "jq '.data.env' a.json",
			"echo .env >> .gitignore", "test -f .env && echo yes", "git check-ignore .env", "printenv PATH",
			"git add .github", "ls .claude 2>/dev/null", "du -sh .git", "grep -rn x . --exclude-dir=.git 2>/dev/null",
			"git config --global --list", "git config --global user.name", "git rm --cached my-file", "git branch fix-perf",
			"git clean -n", "git checkout main", `npx -y prettier --check "src/**/*.ts"`, "pip install --pre 'a[b]'",
			"find . -print0 | xargs -0 grep -l 'a.*b'", "sed -i -e s/a/b/ -e /debug/d src/app.go", "tar -xzf OUTSIDE/a.tgz",
			"cd src && go build -o ../bin/app", "cd src && cp app.go ../bin/", "export CI=1", "gh run list",
			"git commit -m '" + strings.Repeat("Mend the parts. ", 600) + "'",
		},
		"allow": {"ls -la .env", "grep -n .env README.md", "cd src && cat ../README.md"},
	})
}

// The server refuses text that it cannot store and a request past its limit, which would deny the call unasked.
func TestTheFactsOfAnyLineCanBeSent(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, line := range []string{
		`printf $'a\0b\xff'`, "env nice nohup time timeout 5 echo '" + strings.Repeat("a", 200_000) + "'",
	} {
		seen := w.shell(line).survey().facts
		sent, _ := json.Marshal(seen)
		if len(sent) > 300_000 || !check.Storable(fmt.Sprint(seen.Commands)) {
			t.Errorf("%.40s has %d bytes of facts: %.200s", line, len(sent), sent)
		}
	}
}

// An agent runs its tool if the hook is late, so the work on one call has a bound.
func TestACallThatWouldTakeLongToSurveyIsNotApproved(t *testing.T) {
	t.Parallel()
	w, j := newWorkspace(t), newJudge(t)
	for i := range 200 {
		w.add(t, fmt.Sprint("many/", i))
	}
	j.want(w.shell("ls"+strings.Repeat(" many/*", 500)), "hidden-commands")
	j.want(w.shell(strings.Repeat("grep -r x many; ", 50)), "none")
	j.want(w.call("Read", `{"file_path": "`+strings.Repeat("a/", 20_000)+`"}`), "none")
	j.want(w.call("Glob", `{"pattern": "`+strings.Repeat("{a,b}", 40)+`"}`), "hidden-commands")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.shell("ls" + strings.Repeat(" many/*", 20)).surveyInTime(ended); err == nil {
		t.Error("a survey outlasted the hook's time")
	}
}
