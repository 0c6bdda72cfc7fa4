package client

import (
	"context"
	"time"
)

// Pressure is the load on a project's reviewers.
type Pressure struct {
	Level             string  `json:"level"` // open, slowed or paused
	MedianWaitSeconds float64 `json:"median_wait_seconds"`
	Pending           int     `json:"pending"`
	Limit             int     `json:"limit"`
	Room              int     `json:"room"`
}

// Pressure reads the load now.
func (c *Client) Pressure(ctx context.Context) (Pressure, error) {
	return get[Pressure](ctx, c, "/pressure")
}

// AdmissionRequest asks to start Count pieces of work that will each need a review.
type AdmissionRequest struct {
	Key   string   `json:"key"`
	Count int      `json:"count"`
	TTL   Duration `json:"ttl,omitempty"` // how long unused places are kept
}

// Admission is how much of that may start. Each review names Key in its Admission field.
type Admission struct {
	Key               string    `json:"key"`
	Granted           int       `json:"granted"`
	Remaining         int       `json:"remaining"` // granted, and neither used nor lapsed
	Level             string    `json:"level"`
	RetryAfterSeconds int       `json:"retry_after_seconds"`
	ExpiresAt         time.Time `json:"expires_at,omitzero"`
}

// Admit asks once, and may be granted nothing. FanOut does the asking and waiting for you.
func (c *Client) Admit(ctx context.Context, r AdmissionRequest) (Admission, error) {
	return post[Admission](ctx, c, "/admissions", r)
}

// ReleaseAdmission gives back the places that will not be used, so that other work can have them.
func (c *Client) ReleaseAdmission(ctx context.Context, key string) error {
	_, err := post[struct{}](ctx, c, "/admissions/release", map[string]string{"key": key})
	return err
}
