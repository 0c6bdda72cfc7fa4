package views

// Reference is one page of the API reference: the calls of one topic, and the types that they use.
type Reference struct {
	Introduction string
	Topics       []string
	Topic        string
	Calls        []ReferenceCall
	Types        []ReferenceType
}

// ReferenceCall is one operation.
type ReferenceCall struct {
	ID, Method, Path string
	Summary, Detail  string
	Parameters       []ReferenceField
	Body             TypeName // with no name if there is no body
	BodyFields       []ReferenceField
	Statuses         string // of success; empty where another protocol says what the answer is
	Result           TypeName
}

// ReferenceType is a named object.
type ReferenceType struct {
	Name   string
	Fields []ReferenceField
}

// ReferenceField is a parameter, or a member of an object.
type ReferenceField struct {
	Name     string
	Type     TypeName
	Required bool
	Values   []string // all that it may be, if that is limited
	About    string
}

// TypeName says what a value is: "list of " and "Vote".
type TypeName struct {
	Prefix, Name string
	Linked       bool // Name is one of the page's Types
}

func referenceTabs(r Reference) (all []tab) {
	for _, topic := range r.Topics {
		all = append(all, tab{label: topic, href: Link(APIReferencePath, "topic", topic), current: topic == r.Topic})
	}
	return all
}
