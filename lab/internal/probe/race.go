//go:build race

package probe

// A runner built for the race detector starts itself as the catalogue's processes, and they need
// its settings: by default each of them sleeps for a second as it exits.
func init() { inherited = append(inherited, "GORACE") }
