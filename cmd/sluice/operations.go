package main

type operationsCommands struct{}
