package main

type connectCommands struct{}
