package gate

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// An agent that calls the gate chooses a key that people can read, such as inv-1042/pay. The gateway makes up a random
// one. This file names the gateway's calls by what they do instead.

// HasRandomKey reports whether the key is of the kind that the gateway makes up.
func (r Ref) HasRandomKey() bool { return ids.IsGatewayKey(r.Key) }

// Label names an action for a person. It holds no argument, so it may go into the log and be shown to anybody.
func (r Ref) Label() string {
	switch {
	case !r.HasRandomKey():
		return r.Key
	case r.RunID == "":
		return r.Name
	default:
		return r.Name + " in run " + r.RunID
	}
}

// Relabel puts the action's label in place of its key, in a text such as an event's description.
func (r Ref) Relabel(text string) string { return strings.ReplaceAll(text, r.Key, r.Label()) }

// WhyUnknown says how one of the action's attempts came to be unknown.
// It differs from Attempt.Why for the gateway's calls, which have no worker.
func (a Action) WhyUnknown(attempt Attempt) string {
	switch {
	case a.Relayed && attempt.Lapse == "":
		return "the vendor gave no clear answer"
	case a.Relayed && attempt.Lapse == LeaseEnded:
		return "Sluice stopped before it recorded the vendor's answer"
	default:
		return attempt.Why()
	}
}

// maxBrief is the length of a brief, in characters.
const maxBrief = 240

// Briefs gives the start of the arguments of each of the gateway's calls, as one line, by the action's ID.
// That is how an operator finds such a call in the vendor's records. Other actions get no brief.
func (s *Service) Briefs(ctx context.Context, actor policy.Actor, actions []Action) (map[string]string, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (map[string]string, error) {
		briefs := map[string]string{}
		for _, a := range actions {
			if !a.Relayed || a.Project != actor.Project || !actor.Sees(a.SeenBy()) {
				continue
			}
			args, _, err := argumentsOf(r, a)
			if err != nil {
				return nil, err
			}
			briefs[a.ActionID] = briefOf(args)
		}
		return briefs, nil
	})
}

// briefOf writes arguments as "path: /v1/refunds, amount: 1007, charge: ch_7".
func briefOf(args json.RawMessage) string {
	var parts []string
	length := 0
	for leaf := range exactjson.Leaves(args) {
		if exactjson.IsAbsent(leaf.Value) {
			continue
		}
		var value string
		if json.Unmarshal(leaf.Value, &value) != nil {
			value = string(leaf.Value)
		}
		name := strings.TrimPrefix(strings.Join(leaf.Path, "."), "body.")
		// One long value, such as a file's text, must not push out the others.
		part := name + ": " + words.Clip(value, maxBrief/3)
		parts = append(parts, part)
		length += len(part)
		if length > maxBrief {
			break
		}
	}
	return words.Clip(strings.Join(parts, ", "), maxBrief)
}
