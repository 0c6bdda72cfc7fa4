package money

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"12.50",
		"1.5e-05",
		"-0.0000001",
		"1000000000000",
		"1e999",
		".5",
		"5.",
		"0x10",
		"010",
		" 7 ",
		"1,000",
		"0.0000005",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(amount.String()); err != nil || again != amount || amount > Max || amount < -Max {
			t.Fatalf("%q is %d, which reads back as %d (%v)", text, amount, again, err)
		}
		rough, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		millionths := rough * float64(Unit)
		tolerance := 0.5 + math.Abs(millionths)*1e-14
		if amount == 1 || amount == -1 {
			tolerance = 1 // what is not zero never rounds to it
		}
		lostSign := (rough > 0 && amount <= 0) || (rough < 0 && amount >= 0)
		if err != nil || math.Abs(millionths-float64(amount)) > tolerance || lostSign {
			t.Fatalf("%q is %d millionths, and as a float %g (%v)", text, amount, rough, err)
		}
	})
}
