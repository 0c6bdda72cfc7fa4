package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/sluice-console/sluice/internal/build"
)

type versionCommand struct {
	JSON bool `help:"Print JSON."`
}

func (c versionCommand) Run() error {
	if c.JSON {
		return printJSON(build.Read())
	}
	_, err := fmt.Println(build.Read())
	return err
}

type versionFlag bool

// BeforeReset runs before kong asks for a command.
func (versionFlag) BeforeReset(app *kong.Kong) error { //nolint:unparam // kong requires the result
	fmt.Println(build.Read())
	app.Exit(0)
	return nil
}
