package meter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// A token is at least one byte of text, so the size of a request bounds its input. These are the tokens that a vendor
// may add, or count for something that is not text.
const (
	framingTokens     = 64     // for the roles and markers around a conversation
	toolPromptTokens  = 1_000  // for the instructions that come with a list of tools, or with an output format
	builtInToolTokens = 5_000  // for a tool that the vendor defines and the caller runs
	mostImageTokens   = 50_000 // for one image, however well it is compressed
)

const (
	mostOutputCap = 100_000_000
	mostChoices   = 1_000
)

// Request is what a request says about its cost.
type Request struct {
	API    API
	Model  string
	Stream bool
	// Bytes is the size of the body.
	Bytes int64
	// OutputCap is the most tokens in one answer. It is zero if the request sets no cap, or asks for no output.
	OutputCap int64
	// Choices is how many answers it asks for.
	Choices int64
	// Unbounded names the first thing in the request whose cost its size does not bound. It is empty if there is none.
	Unbounded string

	// noOutput is true if the request's cap is zero, which Anthropic takes as a call that only fills its cache.
	noOutput bool
	// otherRate is true if it asks for something that is not sold at the price's rates.
	otherRate bool
	// images counts those that the body itself holds, and imageBytes is their size.
	images, imageBytes int64
	// addedTokens is the most input that the vendor adds by itself.
	addedTokens int64
	// predictedBytes is the size of a predicted answer, which is paid for as output even where it is not used.
	predictedBytes int64
	// wantsUsage is true if the caller of a chat stream asked for the chunk with the usage.
	wantsUsage bool

	body          []byte
	members       object
	streamOptions object
}

// reader fills in a Request.
type reader struct {
	parser
	Request
	// instructed is true if the vendor adds instructions for an output format or for citations.
	instructed bool
	// toolBytes is the size of each tool's definition, by the tool's name.
	toolBytes map[string]int64
}

var modelName = regexp.MustCompile(`^[!-~]{1,200}$`)

// Read reads the body of a request. It refuses one that could be read two ways. The result refers to body, which the
// caller must not change.
//
// A member of the body that it does not know counts only by its size, since servers have many harmless settings of
// their own. A test compares the members that it knows with those of the vendors' clients.
func Read(api API, body []byte) (Request, error) {
	r := reader{Request: Request{API: api, Bytes: int64(len(body)), Choices: 1, body: body}}
	top := r.document(body)
	r.Request.members = top
	r.Model = r.text(top, "model")
	if !modelName.MatchString(r.Model) {
		r.fail("model", "is required, as a name of up to 200 characters with no spaces")
	}
	switch api {
	case Chat:
		r.readChat(top)
	case Responses:
		r.readResponses(top)
	case Messages:
		r.readMessages(top)
	case Embeddings:
		r.readTier(top)
	}
	// Routers take these in every format, to run tools of their own or to let another model answer.
	r.unboundedIfAny(top, "plugins")
	r.atOtherRateIfAny(top, "models")
	if r.instructed {
		r.addedTokens += toolPromptTokens
	}
	if api != Embeddings {
		r.Stream = r.flag(top, "stream")
		r.addedTokens += framingTokens
	}
	if r.err != nil {
		return Request{}, r.err
	}
	return r.Request, nil
}

// unbounded notes something whose cost the request's size does not bound.
func (r *reader) unbounded(what string) { r.Unbounded = cmp.Or(r.Unbounded, what) }

// atOtherRate notes something whose cost the usage does not give either.
func (r *reader) atOtherRate(what string) {
	r.unbounded(what)
	r.otherRate = true
}

// unboundedIfAny notes the first of the named members that is set to anything but false or an empty list.
func (r *reader) unboundedIfAny(o object, names ...string) {
	for _, name := range names {
		if isSet(r.get(o, name)) {
			r.unbounded(name)
		}
	}
}

// atOtherRateIfAny is unboundedIfAny for members that change the rate.
func (r *reader) atOtherRateIfAny(o object, names ...string) {
	for _, name := range names {
		if isSet(r.get(o, name)) {
			r.atOtherRate(name)
		}
	}
}

func isSet(v value) bool { return v != nil && v.kind() != 'f' && string(v) != "[]" }

// ordinaryTiers are the service tiers that cost no more than the listed price.
var ordinaryTiers = []string{"", "auto", "default", "flex", "standard_only"}

func (r *reader) readTier(top object) {
	if !slices.Contains(ordinaryTiers, r.text(top, "service_tier")) {
		r.atOtherRate("a more expensive service_tier")
	}
}

// addImage counts an image that the body holds.
func (r *reader) addImage(data value) {
	r.images++
	r.imageBytes += int64(len(data))
}

// typeName words a type for Unbounded, such as `a tool of type "web_search"`.
func typeName(what, name string) string { return fmt.Sprintf("%s of type %.40q", what, name) }
