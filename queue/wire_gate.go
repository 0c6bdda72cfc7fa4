package queue

type gateSlices struct{}

func (q *Queue) wireGate() {}
