package review

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// LimitCount is one approval as a rule's up_to counts it. It holds all that a replay needs, with no policy or body.
type LimitCount struct {
	Rule   string       `json:"rule"`
	Amount money.Amount `json:"amount,omitempty"`
	// Per is a keyed hash of the value of per. The log cannot be erased, and a plain hash of a customer's
	// number could be reversed by trying them all.
	Per string `json:"per,omitempty"`
}

// Counted records that a rule's up_to counted a review's automatic approval.
type Counted struct{ LimitCount }

func (Counted) EventType() string  { return "review.counted" }
func (e Counted) Describe() string { return "counted this toward the limit of rule " + e.Rule }

func (e Counted) apply(r *Review, _ store.Event) {
	r.CountedBy = append(slices.Clone(r.CountedBy), e.Rule)
}

func registerLimits(schema *store.Schema) {
	schema.Tables("limit_counts")
	projectChange[Counted](schema)
	store.Project(schema, func(w store.Writer, e store.Event, counted Counted) error { return counted.Save(w, e) })
}

// Save writes the count to its table. The projection of every event that holds a count calls it.
func (c LimitCount) Save(w store.Writer, e store.Event) error {
	const insert = "INSERT INTO limit_counts VALUES (?, ?, ?, ?, ?, ?)"
	return w.Exec(insert, e.Stream, c.Rule, c.Per, e.Time, e.Seq, c.Amount)
}

// NewLimitCount makes the count for an event. The first one in a project makes the project's key for hashing.
func NewLimitCount(tx *store.Tx, limit policy.Limit, amount money.Amount) (LimitCount, error) {
	if limit.Per != "" {
		if err := makeHashKey(tx); err != nil {
			return LimitCount{}, err
		}
	}
	per, err := hashPer(tx, tx.Stream(), limit)
	return LimitCount{Rule: limit.Rule, Amount: amount, Per: per}, err
}

// hashPer hashes a limit's value of per. Until the project has a key, it gives a hash that no count has.
func hashPer(r store.Reader, project string, limit policy.Limit) (string, error) {
	if limit.Per == "" {
		return "", nil
	}
	return keyedHash(r, project, limit.Per)
}

// makeHashKey gives the project its key for hashing, unless it has one.
func makeHashKey(tx *store.Tx) error {
	return tx.Exec("INSERT INTO hash_keys VALUES (?, ?) ON CONFLICT DO NOTHING", tx.Stream(), rand.Text())
}

// keyedHash hashes text with the project's key, which is kept outside the log.
func keyedHash(r store.Reader, project, text string) (string, error) {
	key, err := store.Value[string](r, "SELECT secret FROM hash_keys WHERE project = ?", project)
	if err != nil {
		return "", err
	}
	hash := hmac.New(sha256.New, []byte(key))
	hash.Write([]byte(text))
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// LimitUse is a review, or a call at the gate, that a rule would approve if its limit has room.
type LimitUse struct {
	Project  string
	Action   string
	Amount   *money.Amount // It is nil if nobody named one.
	Currency string
	At       time.Time
}

// CheckLimits hands the ruling to a person for each of its limits that has no room for the use. A project's
// commands are serial, so a command that checks and then counts is exact however many arrive at once.
func (u LimitUse) CheckLimits(r store.Reader, ruling *policy.Ruling) error {
	for _, limit := range ruling.Limits {
		why, err := u.WhyPast(r, limit)
		if err != nil {
			return err
		}
		if why != "" {
			ruling.HandToPerson(limit.Rule, why)
		}
	}
	return nil
}

// WhyPast says, for a reviewer, why the limit has no room for the use. It is empty if there is room.
func (u LimitUse) WhyPast(r store.Reader, limit policy.Limit) (string, error) {
	if limit.Total != nil && u.Amount == nil {
		const format = "It approves up to %s by itself, and this names no amount."
		return fmt.Sprintf(format, limit.Total.Format(u.Currency)), nil
	}
	earlier, err := u.earlierAmounts(r, limit)
	if err != nil {
		return "", err
	}
	within := "in " + duration.Rough(limit.Window)
	if limit.PerIs != "" {
		within = "for this " + limit.PerIs + " " + within
	}
	if len(earlier) >= limit.Count {
		const format = "This would be the %s %s %s, and it approves %d by itself."
		ordinal := words.Ordinal(len(earlier) + 1)
		return fmt.Sprintf(format, ordinal, cmp.Or(u.Action, "approval"), within, limit.Count), nil
	}
	if limit.Total == nil {
		return "", nil
	}
	total := *u.Amount
	for _, amount := range earlier {
		total = min(total+amount, money.Max+1) // The cap keeps the sum from overflowing.
	}
	if total > *limit.Total {
		const format = "This would make %s %s, and it approves %s by itself."
		return fmt.Sprintf(format, total.Format(u.Currency), within, limit.Total.Format(u.Currency)), nil
	}
	return "", nil
}

// earlierAmounts reads the amount of each approval that the limit has counted in its window.
func (u LimitUse) earlierAmounts(r store.Reader, limit policy.Limit) ([]money.Amount, error) {
	per, err := hashPer(r, u.Project, limit)
	if err != nil {
		return nil, err
	}
	window, err := store.ReadWindow(r, u.Project, u.At, limit.Window)
	if err != nil {
		return nil, err
	}
	const query = `SELECT amount FROM limit_counts
		WHERE project = ? AND rule = ? AND per = ? AND at > ? AND at <= ? LIMIT ?`
	return store.All(r, store.Column[money.Amount], query,
		u.Project, limit.Rule, per, window.After, window.Until, policy.MostInWindow)
}
