package web

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeNotifications() {
	const list = views.NotificationsPath
	const channel = list + "/channels/:name"
	s.get(list, s.showNotifications)
	s.get(list+"/new", s.showNewChannel)
	s.post(list+"/new", s.addChannel, s.showNewChannel)
	s.get(channel, s.showChannel)
	s.post(channel, s.changeChannel, s.showChannel)
	s.post(channel+"/test", s.testChannel, s.showNotifications)
	s.post(channel+"/enabled", s.switchChannel, s.showChannel)
	s.post(channel+"/remove", s.removeChannel, s.showChannel)
	s.post(list+"/deliveries/:id/resend", s.resendDelivery, s.showNotifications)
}

func (s *Server) showNotifications(v *visit) error {
	const deliveriesPerPage = 25
	overview, err := s.q.Notifications.Overview(v.ctx, v.actor)
	if err != nil {
		return err
	}
	filter := notify.Filter{
		Channel: v.field("channel"),
		State:   notify.State(v.field("state")),
		Paging:  store.Paging{Cursor: v.field("cursor"), Limit: deliveriesPerPage},
	}
	deliveries, err := s.q.Notifications.Deliveries(v.ctx, v.actor, filter)
	if err != nil {
		return err
	}
	return v.render(views.NotificationsPage(overview, filter, deliveries))
}

func (s *Server) showNewChannel(v *visit) error {
	if err := v.actor.Need(policy.Administer); err != nil {
		return err
	}
	kind := outbound.Kind(cmp.Or(v.field("kind"), string(outbound.Slack)))
	if !slices.Contains(outbound.Kinds, kind) {
		return problem.Missing("kind of channel", string(kind))
	}
	return v.render(views.NewChannelPage(kind))
}

func (v *visit) destination() outbound.Destination {
	return outbound.Destination{
		Kind:     outbound.Kind(v.field("kind")),
		URL:      v.field("url"),
		Secret:   v.field("secret"),
		Server:   v.field("server"),
		Security: v.field("security"),
		Username: v.field("username"),
		From:     v.field("from"),
		To:       v.field("to"),
	}
}

func (s *Server) addChannel(v *visit) error {
	name := v.field("name")
	secret, err := s.q.Notifications.Add(v.ctx, v.actor, name, v.destination())
	switch {
	case err != nil:
		return err
	case secret != "":
		return v.showSigningSecret(name, secret)
	default:
		return v.redirect(views.NotificationsPath, "Added "+name+". Send it a test to see that it works.")
	}
}

// showSigningSecret answers the form with a page, since a redirect would have to carry the secret.
func (v *visit) showSigningSecret(channel, secret string) error {
	v.frame.Page = views.ChannelPath(channel)
	v.Response().Header().Set("Cache-Control", "no-store")
	return v.render(views.SigningSecretPage(channel, secret))
}

func (s *Server) showChannel(v *visit) error {
	status, err := s.q.Notifications.Get(v.ctx, v.actor, v.param("name"))
	if err != nil {
		return err
	}
	return v.render(views.ChannelPage(status))
}

func (s *Server) changeChannel(v *visit) error {
	name := v.param("name")
	to := v.destination()
	renew := v.field("renew") != ""
	if renew {
		to.Secret = outbound.NewSigningSecret()
	}
	switch err := s.q.Notifications.Change(v.ctx, v.actor, name, to); {
	case err != nil:
		return err
	case renew:
		return v.showSigningSecret(name, to.Secret)
	default:
		return v.redirect(views.NotificationsPath, "Saved "+name+".")
	}
}

func (s *Server) testChannel(v *visit) error {
	test, err := s.q.Notifications.SendTest(v.ctx, v.actor, v.param("name"))
	switch {
	case err != nil:
		return err
	case test.IsPartial():
		return problem.New(problem.Conflict, "not_delivered",
			"the test did not reach everybody in %s: %s", test.Channel, test.Result)
	case test.State != notify.Delivered:
		return problem.New(problem.Conflict, "not_delivered", "the test did not reach %s: %s", test.Channel, test.Result)
	default:
		return v.redirect(views.NotificationsPath, "The test reached "+test.Channel+": "+test.Result+".")
	}
}

func (s *Server) switchChannel(v *visit) error {
	name := v.param("name")
	enabled := v.field("enabled") == "true"
	if err := s.q.Notifications.SetEnabled(v.ctx, v.actor, name, enabled); err != nil {
		return err
	}
	if enabled {
		const next = "It receives new messages from now on. You can send skipped ones again from the delivery log."
		return v.redirect(views.NotificationsPath, "Turned on "+name+". "+next)
	}
	return v.redirect(views.NotificationsPath, "Turned off "+name+". Its waiting messages are skipped.")
}

func (s *Server) removeChannel(v *visit) error {
	if err := s.q.Notifications.Remove(v.ctx, v.actor, v.param("name")); err != nil {
		return err
	}
	return v.redirect(views.NotificationsPath, "Removed "+v.param("name")+", with its secrets.")
}

func (s *Server) resendDelivery(v *visit) error {
	if err := s.q.Notifications.Resend(v.ctx, v.actor, v.param("id")); err != nil {
		return err
	}
	return v.back("The message will be sent again.")
}
