package notify

import (
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// Agents can read the log, so none of these events says where a channel leads.

// Added records a new channel. It hears of what happens from here on.
type Added struct {
	Name string        `json:"name"`
	Kind outbound.Kind `json:"kind"`
}

// Changed records a new address or secret.
type Changed struct {
	Name string `json:"name"`
}

// Disabled records that an admin, or the receiver, has turned a channel off.
type Disabled struct {
	Name   string `json:"name"`
	Reason string `json:"reason,omitempty"`
}

// Enabled records that a channel is on again. It does not hear of what it missed.
type Enabled struct {
	Name string `json:"name"`
}

// Tested records that an admin sent a test message.
type Tested struct {
	Name string `json:"name"`
}

// Removed records the end of a channel.
type Removed struct {
	Name string `json:"name"`
}

func (Added) EventType() string    { return "channel.added" }
func (Changed) EventType() string  { return "channel.changed" }
func (Disabled) EventType() string { return "channel.disabled" }
func (Enabled) EventType() string  { return "channel.enabled" }
func (Tested) EventType() string   { return "channel.tested" }
func (Removed) EventType() string  { return "channel.removed" }

func (e Added) Describe() string   { return "added the " + string(e.Kind) + " channel " + e.Name }
func (e Changed) Describe() string { return "changed the destination of the channel " + e.Name }
func (e Disabled) Describe() string {
	return store.WithNote("turned off the channel "+e.Name, e.Reason)
}
func (e Enabled) Describe() string { return "turned on the channel " + e.Name }
func (e Tested) Describe() string  { return "sent a test to the channel " + e.Name }
func (e Removed) Describe() string { return "removed the channel " + e.Name }

// Subject is what the events of a channel are about.
func Subject(channel string) string { return "channel:" + channel }
