package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheCommandThatIsShownIsTheOneThatRuns(t *testing.T) {
	t.Parallel()
	words := []string{"", "a b", "it's", "$HOME", "*", "~", "x;y", "--k=v", "line\nbreak", `\`, "é"}
	printed, err := exec.Command("sh", "-c", ShellQuote(append([]string{"printf", "%s|"}, words...))).Output()
	if err != nil || string(printed) != strings.Join(words, "|")+"|" {
		t.Errorf("the shell read %q (%v)", printed, err)
	}
}
