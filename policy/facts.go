package policy

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
)

// Facts is what a rule can see of a review, or of a call at the gate.
type Facts struct {
	Action          string
	Args            json.RawMessage
	Category        string
	Irreversibility risk.Level   // This is the level that the agent stated.
	Raised          risk.Level   // This is the level to which rules have since raised it, if they have.
	BudgetRisk      money.Amount // At the gate, this is the cost.
	Agent           string
	Vendor          string // It is known only at the gate.
	Budget          string // An agent names one only at the gate.
	RunID           string
	Described       json.RawMessage // This is the review's facts field, which rules read as facts.
	Team            string          // The request named this team. No rule reads it.
}

// variables holds the value of each of CEL's variables.
type variables map[string]any

func (f Facts) variables() variables {
	// CEL calls a function only if a rule reads its variable, so most calls decode no JSON.
	return variables{
		"action.name":     f.Action,
		"action.args":     func() any { return decodeJSON(f.Args) },
		"category":        f.Category,
		"irreversibility": string(f.Irreversibility),
		"budget_risk":     float64(f.BudgetRisk) / float64(money.Unit),
		"budget":          f.Budget,
		"agent":           f.Agent,
		"vendor":          f.Vendor,
		"run_id":          f.RunID,
		"facts":           func() any { return decodeJSON(f.Described) },
	}
}

// decodeJSON reads an agent's value for CEL. An absent value becomes an empty object.
func decodeJSON(raw json.RawMessage) any {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil || value == nil {
		return map[string]any{}
	}
	return withExactIntegers(value)
}

// withExactIntegers keeps whole numbers whole, so that a rule can tell large IDs apart.
func withExactIntegers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if signed, err := value.Int64(); err == nil {
			return signed
		}
		if unsigned, err := strconv.ParseUint(value.String(), 10, 64); err == nil {
			return unsigned
		}
		nearest, _ := value.Float64() // Out of range is infinity, which compares as it should.
		return nearest
	case []any:
		for i, item := range value {
			value[i] = withExactIntegers(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withExactIntegers(item)
		}
	}
	return value
}
