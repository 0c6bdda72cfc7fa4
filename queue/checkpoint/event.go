package checkpoint

import "fmt"

// Subject is what every Signed is about.
const Subject = "checkpoints"

// Signed records the checkpoints that a server signed on its schedule. The event is how they reach the channels.
// The copy in the log proves nothing, since whoever rewrites the log can drop it.
type Signed struct {
	Length int64 `json:"length"`
	// Text is the project's checkpoint, and then that of the accounts log.
	Text string `json:"text"`
}

func (Signed) EventType() string { return "checkpoint.signed" }
func (e Signed) Describe() string {
	return fmt.Sprintf("signed a checkpoint of the log up to event %d", e.Length)
}
