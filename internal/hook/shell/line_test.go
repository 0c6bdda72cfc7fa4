package shell

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/cli"
)

func TestALineIsReadAsItsCommands(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		`git status && git diff "a b" | wc -l`: `plain ["git" "status"] ["git" "diff" "a b"] ["wc" "-l"]`,
		`git log HEAD~2 'a*'`:                  `plain ["git" "log" "HEAD~2" "a*"]`,
		`/bin/rm x`:                            `plain ["/bin/rm" "x"] ["rm" "x"]`,
		`git -C x push`:                        `plain ["git" "-C" "x" "push"] ["git" "push"]`,
		`sh -c 'ls; pwd'`:                      `plain ["sh" "-c" "ls; pwd"] ["ls"] ["pwd"]`,
		`sh -c 'ls *'`:                         `more ["sh" "-c" "ls *"] ["ls" "*"]`,
		`env A=1 ls`:                           `more ["env" "A=1" "ls"] ["ls"]`,
		`cat ~/a "$HOME/b" $X{1,2}`:            `more ["cat" "/home/me/a" "/home/me/b" "$X1" "$X2"]`,
		`echo $(pwd) \-n`:                      `more ["echo" "$_" "-n"] ["pwd"]`,
		`ls 2>&1 >out <in`:                     `more ["ls"] reads [in] writes [out]`,
		`ls &`:                                 `more ["ls"]`,
		`! ls`:                                 `more ["ls"]`,
		`ls # note`:                            `more ["ls"]`,
		`ls =sh`:                               `more ["ls" "=sh"]`,
		`$X`:                                   `hidden ["$X"]`,
		`ls (`:                                 `hidden`,
		`echo {1..999}{1..999}`:                `hidden`,
	} {
		if got := describe(Parse(source, "/home/me")); got != want {
			t.Errorf("%s\n got %.200s\nwant %s", source, got, want)
		}
	}
}

func describe(line Line) string {
	text := "more"
	switch {
	case line.Hidden:
		text = "hidden"
	case line.Plain:
		text = "plain"
	}
	for _, command := range line.Commands {
		text += fmt.Sprintf(" %q", command.Words)
	}
	if len(line.Reads)+len(line.Writes) > 0 {
		text += fmt.Sprintf(" reads %v writes %v", line.Reads, line.Writes)
	}
	return text
}

func TestALineThatIsNestedWithoutEndIsHidden(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		strings.Repeat("(", 100_000), strings.Repeat("echo $(", 30_000), strings.Repeat("env -a ", 900) + "ls",
		"echo " + strings.Repeat("{a,b}", 40_000),
	} {
		if !Parse(source, "/").Hidden {
			t.Errorf("%.20s… is not hidden", source)
		}
	}
}

// If a line is one plain command, bash gives its program the very words that Parse reports.
func FuzzPlainWords(f *testing.F) {
	for _, seed := range []string{
		`a "b c" 'd"e'`, `"a\"b\\c\d" ""`, `a=b HEAD~1 x^ #`, "a\\\nb", "\"a\\\nb\"", `{a,b} ~ a=~ $'x'`, "é\u00a0b", `"$"`,
	} {
		f.Add(seed)
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		f.Skip("bash is not installed")
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, args string) {
		source := `printf '%s\000' start ` + args
		line := Parse(source, "/home/me")
		if line.Plain && line.Hidden {
			t.Fatal("a hidden line is plain")
		}
		// Even if Parse is wrong, bash is given nothing that could run a second command or write a file.
		if !line.Plain || len(line.Commands) != 1 || strings.ContainsAny(args, ";&|<>`(\n") {
			return
		}
		words := line.Commands[0].Words
		run := exec.Command(bash, "--restricted", "-c", source)
		run.Dir, run.Env = dir, []string{"PATH=" + dir, "HOME=/home/other"}
		printed, err := run.Output()
		if want := strings.Join(words[2:], "\x00") + "\x00"; err != nil || string(printed) != want {
			t.Fatalf("bash reads %q as %q, and Parse as %q (%v)", args, printed, want, err)
		}
		again := Parse(cli.ShellQuote(words), "/")
		if len(again.Commands) == 0 || !slices.Equal(again.Commands[0].Words, words) {
			t.Fatalf("%q, quoted again, is read as %v", words, again.Commands)
		}
	})
}
