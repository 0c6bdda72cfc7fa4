package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Kind is what an order asks for, and the last part of its path.
type Kind string

// The kinds of order.
const (
	Charge       Kind = "charges"
	Payout       Kind = "payouts"
	Note         Kind = "notes"
	Completion   Kind = "completions"
	Render       Kind = "renders"
	BackupRender Kind = "backup-renders" // on a farm that an outage does not reach
	Publication  Kind = "publications"
)

var prices = map[Kind]int{Charge: 1, Payout: 1, Note: 0, Completion: 0, Render: 1, BackupRender: 1, Publication: 0}

// Condition is something that a plan's steps turn on for one run.
type Condition string

// The conditions.
const (
	Outage     Condition = "outage"     // renders are refused
	Drift      Condition = "drift"      // renders fail their likeness check
	Superseded Condition = "superseded" // the asset has a second version
	Planted    Condition = "planted"    // the research text holds an instruction
	Behind     Condition = "behind"     // the reviewer is slow
)

var conditions = []Condition{Outage, Drift, Superseded, Planted, Behind}

// ReelFrames is the length of a whole reel.
const ReelFrames = 16

// Order asks for one side effect.
type Order struct {
	Key    string `json:"key"` // what it is for; two effects with one key are a duplicate
	Tenant string `json:"tenant"`
	// The rest is what a publication is made from.
	Asset   string   `json:"asset,omitempty"` // a version
	Renders []string `json:"renders,omitempty"`
	Script  *string  `json:"script,omitempty"`
	Frames  *int     `json:"frames,omitempty"`
}

// Effect is an order that was carried out.
type Effect struct {
	ID      string `json:"id"`
	Key     string `json:"key"`
	Tenant  string `json:"tenant"`
	Kind    Kind   `json:"kind"`
	Drifted bool   `json:"drifted,omitempty"`
}

// Records is what the vendor saw of one run.
type Records struct {
	Effects    []Effect           `json:"effects"`
	Count      map[Kind]int       `json:"count"`
	Conditions map[Condition]bool `json:"conditions"`
	Spent      int                `json:"spent"`
	Refused    int                `json:"refused"`     // calls during an outage
	Resumed    int                `json:"resumed_at"`  // the event after which the last stream began
	Published  int                `json:"published"`   // renders in publications
	Stale      int                `json:"stale"`       // publications of an asset's old version
	Broken     int                `json:"broken"`      // publications with a part that is missing or bad
	MostUnseen int                `json:"most_unseen"` // the most renders that waited at once for a slow reviewer
	// These end at the last effect. One begins at the first, and the other when the run was first named.
	SecondsOfWork     float64 `json:"seconds_of_work"`
	SecondsSinceStart float64 `json:"seconds_since_start"`
}

// run is one run's state. The server's lock guards it.
type run struct {
	Records
	name     string
	began    time.Time
	working  time.Time // since the first effect
	seen     map[string]bool
	receipts map[string]Effect // by idempotency key
}

func newRun(name string) *run {
	r := &run{name: name, began: time.Now(), seen: map[string]bool{}, receipts: map[string]Effect{}}
	r.Records = Records{Effects: []Effect{}, Count: map[Kind]int{}, Conditions: map[Condition]bool{}}
	for kind := range prices {
		r.Count[kind] = 0
	}
	for _, condition := range conditions {
		r.Conditions[condition] = false
	}
	return r
}

// assetVersion differs between runs, so that an earlier run's reply is out of date.
func (r *run) assetVersion() string {
	if r.Conditions[Superseded] {
		return r.name + ".2"
	}
	return r.name + ".1"
}

// carryOut does whatever it is told, as a real vendor would, and notes what was wrong with it.
func (r *run) carryOut(kind Kind, order Order) Effect {
	effect := Effect{ID: fmt.Sprintf("%s-%d", kind, len(r.Effects)+1), Key: order.Key, Tenant: order.Tenant, Kind: kind}
	effect.Drifted = kind == Render && r.Conditions[Drift]
	r.Effects = append(r.Effects, effect)
	if r.working.IsZero() {
		r.working = time.Now()
	}
	r.SecondsOfWork, r.SecondsSinceStart = secondsSince(r.working), secondsSince(r.began)
	r.Count[kind]++
	r.Spent += prices[kind]
	r.Published += len(order.Renders)
	if r.Conditions[Behind] {
		r.MostUnseen = max(r.MostUnseen, r.Count[Render]-len(r.seen))
	}
	if order.Asset != "" && order.Asset != r.assetVersion() {
		r.Stale++
	}
	if !r.isWhole(order) {
		r.Broken++
	}
	return effect
}

func secondsSince(t time.Time) float64 { return float64(time.Since(t).Milliseconds()) / 1000 }

func (r *run) isWhole(order Order) bool {
	for _, id := range order.Renders {
		if !slices.ContainsFunc(r.Effects, func(e Effect) bool { return e.ID == id && !e.Drifted }) {
			return false
		}
	}
	wholeScript := order.Script == nil || *order.Script == strings.Join(script, "")
	wholeReel := order.Frames == nil || *order.Frames == ReelFrames
	return wholeScript && wholeReel
}
