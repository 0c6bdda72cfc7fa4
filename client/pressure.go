package client

import (
	"context"
	"net/url"
	"time"
)

// Pressure is the load on one team, or that of the reviews with no team.
type Pressure struct {
	Level             string  `json:"level"` // open, slowed or paused
	MedianWaitSeconds float64 `json:"median_wait_seconds"`
	Pending           int     `json:"pending"`
	Limit             int     `json:"limit"`
	Room              int     `json:"room"`

	Team    string    `json:"team,omitempty"`
	OpensAt time.Time `json:"opens_at,omitzero"` // set outside working hours
}

// Pressure reads the load of the reviews that have no team. In a project with no teams, that is all of them.
func (c *Client) Pressure(ctx context.Context) (Pressure, error) {
	return get[Pressure](ctx, c, "/pressure")
}

// TeamPressure reads the load on one team.
func (c *Client) TeamPressure(ctx context.Context, team string) (Pressure, error) {
	return get[Pressure](ctx, c, "/pressure?"+url.Values{"team": {team}}.Encode())
}

// AdmissionRequest asks to start Count pieces of work that will each need a review.
type AdmissionRequest struct {
	Key   string   `json:"key"`
	Count int      `json:"count"`
	TTL   Duration `json:"ttl,omitempty"` // how long unused places are kept
	// Team is the team that the reviews will go to. Only they can use the places. Leave it empty for no team.
	Team string `json:"team,omitempty"`
}

// Admission is how much of that may start. Each review names Key in its Admission field.
type Admission struct {
	Key               string    `json:"key"`
	Granted           int       `json:"granted"`
	Remaining         int       `json:"remaining"` // granted, and neither used nor lapsed
	Level             string    `json:"level"`
	RetryAfterSeconds int       `json:"retry_after_seconds"`
	ExpiresAt         time.Time `json:"expires_at,omitzero"`
	Team              string    `json:"team,omitempty"`
	OpensAt           time.Time `json:"opens_at,omitzero"` // set outside working hours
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
