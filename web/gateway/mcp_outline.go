package gateway

const (
	// outlineDepth covers the members of a message, and those of its result.
	outlineDepth = 2
	// maxOutlineString leaves room for any name or ID.
	maxOutlineString = 256
	// maxOutline is reached only by text that is no message of MCP. The outline then stops, and is not valid JSON.
	maxOutline = 32 << 10
)

// outline is JSON without its long strings, or anything in its deep objects and lists. It is made by the byte, since a
// decoder would hold each whole string in memory. It checks no syntax, so decode its text to learn whether it is JSON.
//
//	{"result":{"content":[{"text":"…"}],"isError":true},"id":7}
//	{"result":{"content":[],"isError":true},"id":7}
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
	// quoted is the start of the string that is being read.
	quoted []byte
}

func (o *outline) add(data []byte) {
	for _, char := range data {
		switch {
		case o.inString:
			o.addToString(char)
		case char == '"':
			o.inString = true
			o.quoted = append(o.quoted[:0], char)
		case char == '{' || char == '[':
			o.keep(char)
			o.depth++
		case char == '}' || char == ']':
			o.depth--
			o.keep(char)
		default:
			o.keep(char)
		}
	}
}

func (o *outline) addToString(char byte) {
	if len(o.quoted) <= maxOutlineString {
		o.quoted = append(o.quoted, char)
	}
	o.inString = o.escaped || char != '"'
	o.escaped = !o.escaped && char == '\\'
	switch {
	case o.inString:
	case len(o.quoted) > maxOutlineString:
		o.keep([]byte(`"…"`)...)
	default:
		o.keep(o.quoted...)
	}
}

func (o *outline) keep(part ...byte) {
	if o.depth <= outlineDepth && len(o.text) < maxOutline {
		o.text = append(o.text, part...)
	}
}
