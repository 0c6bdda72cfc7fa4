// Package incident gathers alerts by root trace, so that one fault reaches a person once,
// with what it affects, whether it is contained, and what to do next.
package incident
