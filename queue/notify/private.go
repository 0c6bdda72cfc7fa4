package notify

import (
	"cmp"
	"strings"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Work can turn private while its message waits in a digest or for a retry, and a webhook reads the review afresh for
// each attempt. A route can also lose its team. So each attempt checks again what its channel may be sent.

const nowPrivate = "it is private, and no route to this channel names its team"

// withoutPrivate takes out of an attempt's message what its channel may not be sent.
// wanted is false if nothing is left.
func (s *Service) withoutPrivate(r store.Reader, a attempt) (m outbound.Message, wanted bool, err error) {
	m = a.Message
	if m.Page.Action != "" && m.Page.Action != outbound.Trigger { // It holds only the key of an alert.
		return m, true, nil
	}
	subjects := []string{a.topic}
	for _, item := range m.Items {
		subjects = append(subjects, subjectOf(item))
	}
	hidden, err := s.hiddenFrom(r, a.channel, subjects)
	if err != nil || len(hidden) == 0 {
		return m, true, err
	}
	m.Items = nil
	for _, item := range a.Message.Items {
		if !hidden[subjectOf(item)] {
			m.Items = append(m.Items, item)
		}
	}
	m.Title = digestTitle(len(m.Items)+m.More, a.channel.Project)
	return m, len(m.Items) > 0, nil // Only a digest has items, so any other message was itself the private one.
}

// hiddenFrom picks the subjects that are private to teams which none of the channel's routes names.
func (s *Service) hiddenFrom(r store.Reader, c Channel, subjects []string) (map[string]bool, error) {
	audiences, err := store.AudiencesOf(r, c.Project, subjects)
	if err != nil || len(audiences) == 0 {
		return nil, err
	}
	rules, err := s.policies.Current(r, c.Project)
	if err != nil {
		return nil, err
	}
	routes, _ := rules.Notifications.RoutesFor(c.Name)
	hidden := map[string]bool{}
	for subject, audience := range audiences {
		if !policy.Carries(routes, policy.TeamsIn(audience)) {
			hidden[subject] = true
		}
	}
	return hidden, nil
}

// subjectOf returns the ID of what an item is about. An item that the first release stored has only its path.
func subjectOf(item outbound.Item) string {
	return cmp.Or(item.Subject, strings.TrimPrefix(item.Path, review.Path("")))
}

func digestTitle(count int, project string) string {
	return words.Count(count, "item") + " in " + project
}
