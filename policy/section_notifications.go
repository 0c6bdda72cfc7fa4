package policy

// Notifications holds the routes from events to channels.
type Notifications struct{}

func defaultNotifications() Notifications { return Notifications{} }

func (Notifications) validate() error { return nil }
