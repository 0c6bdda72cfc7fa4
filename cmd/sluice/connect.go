package main

type connectCommands struct {
	Ask        askCommand        `cmd:"" group:"Agents and scripts" help:"Wait for a person's approval, and run a command through the gate."`
	Hook       hookCommand       `cmd:"" group:"Agents and scripts" help:"Be a coding agent's PreToolUse hook, on stdin and stdout."`
	Review     reviewCommand     `cmd:"" group:"People" aliases:"reviews" help:"List, read and decide reviews."`
	Completion completionCommand `cmd:"" group:"People" help:"Print the completion script for bash, zsh or fish."`
	Complete   completeCommand   `cmd:"" hidden:"" passthrough:""`
}
