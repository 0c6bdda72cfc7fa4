package live

import (
	"context"
	"slices"

	"github.com/gorilla/websocket"

	"github.com/sluice-console/sluice/policy"
)

// message is an update on its way to the sockets of a project. They share it, so none may change it.
type message struct {
	whole update
	// public is the update, encoded, without anything that is private. Most sockets send just this.
	public []byte
}

func newMessage(u update) *message {
	return &message{whole: u, public: u.visibleTo(policy.Actor{}).encode()}
}

// visibleTo leaves out the topics and the reviews that the actor may not see. The counts are the same for everybody.
func (u update) visibleTo(actor policy.Actor) update {
	u = u.announcedTo(actor)
	if len(u.audiences) == 0 {
		return u
	}
	isHidden := func(subject string) bool { return !actor.Sees(u.audiences[subject]) }
	u.Topics = slices.DeleteFunc(slices.Clone(u.Topics), isHidden)
	u.Reviews = slices.DeleteFunc(slices.Clone(u.Reviews), func(news reviewNews) bool { return isHidden(news.ID) })
	return u
}

// hasPrivateFor reports whether the actor may see more of the update than everybody may.
func (u update) hasPrivateFor(actor policy.Actor) bool {
	for _, audience := range u.audiences {
		if actor.Sees(audience) {
			return true
		}
	}
	return false
}

// send writes as much of a message as the viewer may see. A membership can end by its date, with no event to say so.
// So the viewer is looked up again before anything private goes out.
func (s *socket) send(ctx context.Context, m *message) error {
	if !m.whole.hasPrivateFor(s.actor) && !m.whole.hasArrivalOnlyFor(s.actor) {
		return s.write(websocket.TextMessage, m.public)
	}
	if err := s.checkAccess(ctx); err != nil {
		return err
	}
	return s.write(websocket.TextMessage, m.whole.visibleTo(s.actor).encode())
}

// checkAccess learns the viewer's present roles and teams. It fails if they may no longer use the project.
func (s *socket) checkAccess(ctx context.Context) (err error) {
	s.actor, err = s.Current(ctx)
	return err
}
