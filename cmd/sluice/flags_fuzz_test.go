package main

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// FuzzCommandLine covers the code that reads a command line's words without kong: completion, the hook and
// --trusted-proxy.
func FuzzCommandLine(f *testing.F) {
	for _, seed := range []string{
		"lab run --seed = 5 -",
		"--url u hook config",
		"serve --trusted-proxy",
		"10.0.0.0/8 ::ffff:10.1.2.3 fe80::1%eth0",
		"completion",
		"ask -- hook",
	} {
		f.Add(seed)
	}
	root := kong.Must(&commands{}).Model.Node
	hidden := map[string]bool{}
	_ = kong.Visit(root, func(node kong.Visitable, next kong.Next) error {
		if command, ok := node.(*kong.Node); ok && command.Hidden {
			hidden[command.Name] = true
		}
		return next(nil)
	})
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		for _, wantFlag := range []bool{false, true} {
			for _, offered := range nextWords(root, words, wantFlag) {
				if hidden[offered] || slices.Contains(words, "--") {
					t.Fatalf("%q is offered", offered)
				}
			}
		}
		if meantAsHook(append([]string{"serve"}, words...)) || !meantAsHook(append([]string{"hook", "--timeout"}, words...)) {
			t.Fatal("the hook is mistaken for another command, or another for it")
		}
		for _, word := range words {
			requireTrustsNoMoreThan(t, word)
		}
	})
}

func requireTrustsNoMoreThan(t *testing.T, word string) {
	t.Helper()
	networks, err := networkFlags{TrustedProxy: []string{word}}.proxies()
	if err != nil {
		return
	}
	if len(networks) != 1 || !networks[0].IsValid() {
		t.Fatalf("%q trusts %v", word, networks)
	}
	address, err := netip.ParseAddr(word)
	if err != nil {
		return // it is a network
	}
	if !networks[0].IsSingleIP() || networks[0].Addr().Unmap() != address.WithZone("").Unmap() {
		t.Fatalf("%q trusts %v", word, networks)
	}
}
