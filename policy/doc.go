// Package policy decides who may do what. It has two parts.
//
// Roles say what a caller may do at all. An [Actor] holds roles, each [Role] gives some permissions, and the [Guard]
// checks a permission before every command and query.
//
// The policy file says what a project wants of each action. [Parse] reads it into a [Policy]: a section of settings
// for each slice (section_*.go), and a list of rules whose conditions are written in CEL. [Policy.Evaluate] applies
// the rules to the [Facts] of one review or call, and returns a [Ruling]. It is a pure function, and its caller acts
// on the result. [Policies] stores each version of the file in the project's log.
package policy
