package main

type experimentCommands struct{}
