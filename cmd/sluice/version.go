package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/sluice-console/sluice/internal/build"
)

type servingCommands struct {
	OIDC    oidcCommand    `cmd:"" name:"oidc" group:"Administration" help:"Manage people who use single sign-on."`
	Version versionCommand `cmd:"" group:"Server" help:"Print the version."`
	// It has no variable, since deployments often set SLUICE_VERSION for their own ends.
	VersionFlag versionFlag `name:"version" env:"-" hidden:"" help:"Print the version."`
}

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
