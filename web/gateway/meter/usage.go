package meter

import (
	"cmp"
	"strconv"
)

// tokens is a count in a vendor's usage, which knows whether it was given. A count that makes no sense is an error,
// so that the usage around it is not believed.
type tokens struct {
	count int64
	given bool
}

// UnmarshalJSON leaves the count as it was if the new one is null.
func (t *tokens) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	count, err := strconv.ParseInt(string(data), 10, 64)
	if err != nil || count < 0 || count > mostTokens {
		return strconv.ErrRange
	}
	*t = tokens{count, true}
	return nil
}

// openAIUsage has the names of chat and embeddings, and those of responses.
type openAIUsage struct {
	Prompt        tokens             `json:"prompt_tokens"`
	PromptDetails openAIInputDetails `json:"prompt_tokens_details"`
	Completion    tokens             `json:"completion_tokens"`
	Input         tokens             `json:"input_tokens"`
	InputDetails  openAIInputDetails `json:"input_tokens_details"`
	Output        tokens             `json:"output_tokens"`
	Total         tokens             `json:"total_tokens"`
}

// openAIInputDetails counts parts of the input.
type openAIInputDetails struct {
	Cached       tokens `json:"cached_tokens"`
	CacheWrite   tokens `json:"cache_write_tokens"`
	WriteDetails struct {
		Long tokens `json:"ttl_12h_tokens"`
	} `json:"cache_write_tokens_details"`
}

// usage reports false if a count is missing, or if the counts do not fit together.
func (u openAIUsage) usage(api API) (Usage, bool) {
	input, details, output := u.Prompt, u.PromptDetails, u.Completion
	switch api {
	case Responses:
		input, details, output = u.Input, u.InputDetails, u.Output
	case Embeddings:
		input, output = cmp.Or(u.Prompt, u.Total), tokens{given: true}
	case Chat, Messages:
	}
	usage := Usage{
		Input:          input.count - details.Cached.count - details.CacheWrite.count,
		CachedInput:    details.Cached.count,
		CacheWrite:     details.CacheWrite.count - details.WriteDetails.Long.count,
		CacheWriteLong: details.WriteDetails.Long.count,
		// Some servers count reasoning in the total alone.
		Output: max(output.count, u.Total.count-input.count),
	}
	return usage, input.given && output.given && usage.plausible()
}

// anthropicUsage has counts that add up: none is a part of another, but for the detail of the cache's writes.
type anthropicUsage struct {
	Input        tokens `json:"input_tokens"`
	CacheRead    tokens `json:"cache_read_input_tokens"`
	CacheWrite   tokens `json:"cache_creation_input_tokens"`
	WriteDetails struct {
		Long tokens `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Output tokens `json:"output_tokens"`

	// Iterations are the turns that the vendor took by itself, each with a Type.
	Iterations []anthropicUsage `json:"iterations"`
	Type       string           `json:"type"`
}

// overwrite takes every count that a later report gives, since the counts of a stream are running totals.
func (u anthropicUsage) overwrite(later anthropicUsage) anthropicUsage {
	u.Input = cmp.Or(later.Input, u.Input)
	u.CacheRead = cmp.Or(later.CacheRead, u.CacheRead)
	u.CacheWrite = cmp.Or(later.CacheWrite, u.CacheWrite)
	u.WriteDetails.Long = cmp.Or(later.WriteDetails.Long, u.WriteDetails.Long)
	u.Output = cmp.Or(later.Output, u.Output)
	if later.Iterations != nil {
		u.Iterations = later.Iterations
	}
	return u
}

// usage reports false if a count is missing, or if the counts do not fit together.
func (u anthropicUsage) usage() (Usage, bool) {
	usage := u.ownUsage()
	for _, iteration := range u.Iterations {
		if iteration.Type == "compaction" { // The vendor charges for these, and leaves them out of the other counts.
			usage = usage.plus(iteration.ownUsage())
		}
	}
	return usage, u.Input.given && u.Output.given && usage.plausible()
}

func (u anthropicUsage) ownUsage() Usage {
	return Usage{
		Input:          u.Input.count,
		CachedInput:    u.CacheRead.count,
		CacheWrite:     u.CacheWrite.count - u.WriteDetails.Long.count,
		CacheWriteLong: u.WriteDetails.Long.count,
		Output:         u.Output.count,
	}
}
