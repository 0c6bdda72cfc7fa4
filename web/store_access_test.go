package web_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// harmlessStoreMethods return nothing that is stored. Watch tells only that something has changed.
var harmlessStoreMethods = []string{"Logger", "Now", "Schema", "Watch"}

// guardBypasses are the names, besides the queue's Store and Guard, through which code could read unchecked.
var guardBypasses = []string{
	"store.Open",
	"store.Reader",
	"store.Store",
	"store.Tx",
	"policy.Guard",
	"policy.LocalActor",
}

// findBypasses returns the places where a file could read stored data without a check of the actor's permission.
func findBypasses(file *ast.File) []token.Pos {
	var found []token.Pos
	allowed := map[ast.Expr]bool{} // a node is visited before the nodes inside it, and may allow them
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			allowed[node.Fun] = true // a method named Store, such as that of an atomic value
			if qualifiedName(node.Fun) == "wire.NewTokens" {
				allowed[node.Args[1]] = true // it takes the store as a clock
			}
		case *ast.SelectorExpr:
			if slices.Contains(harmlessStoreMethods, node.Sel.Name) {
				allowed[node.X] = true
			}
			isStore := node.Sel.Name == "Store" && !allowed[node]
			if isStore || node.Sel.Name == "Guard" || slices.Contains(guardBypasses, qualifiedName(node)) {
				found = append(found, node.Pos())
			}
		}
		return true
	})
	return found
}

// qualifiedName returns "a.B" for the expression a.B, and "" for any other shape.
func qualifiedName(expression ast.Expr) string {
	selector, ok := expression.(*ast.SelectorExpr)
	if !ok {
		return ""
	}
	owner, ok := selector.X.(*ast.Ident)
	if !ok {
		return ""
	}
	return owner.Name + "." + selector.Sel.Name
}

func TestNoHandlerReadsTheStoreDirectly(t *testing.T) {
	t.Parallel()
	files := token.NewFileSet()
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path == "webtest" {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			return err
		}
		for _, at := range findBypasses(file) {
			t.Errorf("%s bypasses the guard; call a method of a slice that takes the actor", files.Position(at))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestADirectReadIsNoticed(t *testing.T) {
	t.Parallel()
	for statement, want := range map[string]bool{
		"review.Find(s.q.Store.Read(ctx), project, id)":   true,
		"s.q.Store.Snapshot(ctx, read)":                   true,
		"st := s.q.Store":                                 true,
		"use(s.q.Store)":                                  true,
		"s.q.Guard.Store().Read(ctx)":                     true,
		"var r store.Reader":                              true,
		"s.q.Gate.Breakers(ctx, policy.LocalActor(name))": true,
		"s.q.Reviews.Find(ctx, actor, id)":                false,
		"s.q.Store.Logger().Warn(text)":                   false,
		"s.draining.Store(true)":                          false,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func f() { "+statement+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(findBypasses(file)) > 0; got != want {
			t.Errorf("%s: noticed is %t, want %t", statement, got, want)
		}
	}
}
