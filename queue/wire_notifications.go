package queue

type notificationsSlices struct{}

func (q *Queue) wireNotifications() {}
