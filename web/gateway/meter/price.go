package meter

import (
	"math/big"

	"github.com/sluice-console/sluice/internal/money"
)

// Price is what a model costs. The rates are for a million tokens.
type Price struct {
	Input          money.Amount
	CachedInput    money.Amount
	CacheWrite     money.Amount
	CacheWriteLong money.Amount
	Output         money.Amount
	// MaxOutput is the cap that is put on a request which has none. It may be zero.
	MaxOutput int64
	// MaxCall is held for a request whose size does not bound its cost. If it is zero, such a request is refused.
	MaxCall money.Amount
}

// Usage counts a call's tokens by their rate. No token is in two of the counts.
type Usage struct {
	Input          int64 `json:"input_tokens"`
	CachedInput    int64 `json:"cached_input_tokens,omitempty"`
	CacheWrite     int64 `json:"cache_write_tokens,omitempty"`
	CacheWriteLong int64 `json:"cache_write_long_tokens,omitempty"`
	Output         int64 `json:"output_tokens"`
}

// mostTokens bounds every count that is read, so that sums of counts cannot overflow.
const mostTokens = 1_000_000_000_000

func (u Usage) plausible() bool {
	return min(u.Input, u.CachedInput, u.CacheWrite, u.CacheWriteLong, u.Output) >= 0
}

func (u Usage) plus(other Usage) Usage {
	return Usage{
		Input:          u.Input + other.Input,
		CachedInput:    u.CachedInput + other.CachedInput,
		CacheWrite:     u.CacheWrite + other.CacheWrite,
		CacheWriteLong: u.CacheWriteLong + other.CacheWriteLong,
		Output:         u.Output + other.Output,
	}
}

// Cost prices a usage. It rounds the sum once, as every amount is rounded: to the nearest millionth, but never to zero.
// So more tokens never cost less, and only a usage or a rate of zero is free.
func (p Price) Cost(u Usage) money.Amount {
	const million = 1_000_000
	var sum, product big.Int
	add := func(tokens int64, rate money.Amount) {
		sum.Add(&sum, product.Mul(big.NewInt(tokens), big.NewInt(int64(rate))))
	}
	add(u.Input, p.Input)
	add(u.CachedInput, p.CachedInput)
	add(u.CacheWrite, p.CacheWrite)
	add(u.CacheWriteLong, p.CacheWriteLong)
	add(u.Output, p.Output)
	if sum.Sign() == 0 {
		return 0
	}
	sum.Add(&sum, big.NewInt(million/2))
	sum.Quo(&sum, big.NewInt(million))
	if !sum.IsInt64() {
		return money.Max
	}
	return min(max(money.Amount(sum.Int64()), 1), money.Max)
}

// mostFor is the most that so many tokens can cost, whichever of the input's rates the vendor applies.
func (p Price) mostFor(input, output int64) money.Amount {
	dearest := Price{Input: max(p.Input, p.CachedInput, p.CacheWrite, p.CacheWriteLong), Output: p.Output}
	return dearest.Cost(Usage{Input: input, Output: output})
}
