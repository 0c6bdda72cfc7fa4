package queue

import "github.com/sluice-console/sluice/queue/notify"

type notificationsSlices struct {
	Notifications *notify.Service
}

func (q *Queue) wireNotifications() {
	q.Notifications = notify.New(q.Guard, q.Policies, q.PublicURL)
	q.sweeps = append(q.sweeps, q.Notifications.Sweep)
	q.workers = append(q.workers, q.Notifications.Run)
}
