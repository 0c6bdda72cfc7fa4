// Package meter works out what a call to a model may cost, and what it did cost. It knows the formats of OpenAI's chat,
// responses and embeddings and of Anthropic's messages. It is pure: it has no store, clock or network.
//
// [Read] reads a request, and [Request.Quote] prices it before it is sent. A [Tally] then reads the answer, whole or
// event by event, and gives the [Charge].
//
// No error and no result of this package holds any text of a prompt or an answer, apart from [Quote.Body].
package meter

// API is one of the formats. Its name ends the name of the call's action.
type API string

// The formats.
const (
	Chat       API = "chat"
	Responses  API = "responses"
	Embeddings API = "embeddings"
	Messages   API = "messages"
)
