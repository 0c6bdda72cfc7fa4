// Package money counts a project's currency exactly, in millionths.
package money

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Amount is a count of millionths. It is never a float on the way in or out.
type Amount int64

// Unit is 1.00.
const Unit Amount = 1_000_000

// Max bounds every amount and sum, so far inside int64 that adding a few cannot overflow.
const Max = 1_000_000_000_000 * Unit

// ErrTooLarge reports an amount or sum past Max.
var ErrTooLarge = errors.New("must be at most 1000000000000")

var errSyntax = errors.New(`must be a decimal amount such as "12.50", with no currency sign or thousands separator`)

// The bounds on digits and exponent keep the arithmetic small whatever the input.
var decimal = regexp.MustCompile(`^[+-]?(\d{1,40}(\.\d{0,80})?|\.\d{1,80})([eE][+-]?\d{1,3})?$`)

// Parse reads a decimal, with or without an exponent. Finer input rounds to the
// nearest millionth (halves away from zero), but a non-zero amount never to zero.
func Parse(text string) (Amount, error) {
	text = strings.TrimSpace(text)
	if amount, ok := parsePlain(text); ok {
		return amount, nil
	}
	if !decimal.MatchString(text) {
		return 0, errSyntax
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return 0, errSyntax
	}
	sign := Amount(exact.Sign())
	exact.Abs(exact)
	exact.Mul(exact, big.NewRat(int64(Unit), 1))
	exact.Add(exact, big.NewRat(1, 2)) // so that the division below rounds to the nearest
	rounded := new(big.Int).Quo(exact.Num(), exact.Denom())
	if !rounded.IsInt64() || Amount(rounded.Int64()) > Max {
		return 0, ErrTooLarge
	}
	return sign * max(Amount(rounded.Int64()), 1), nil
}

// parsePlain reads what needs no rounding and cannot overflow, which is all that Sluice itself stores.
func parsePlain(text string) (Amount, bool) {
	const zeros = "000000"
	whole, fraction, _ := strings.Cut(text, ".")
	if whole == "" || len(whole) > 12 || len(fraction) > len(zeros) {
		return 0, false
	}
	millionths, err := strconv.ParseUint(whole+fraction+zeros[len(fraction):], 10, 63)
	return Amount(millionths), err == nil
}

// Add returns a+b, or ErrTooLarge.
func (a Amount) Add(b Amount) (Amount, error) {
	if sum := a + b; -Max <= sum && sum <= Max {
		return sum, nil
	}
	return 0, ErrTooLarge
}

// String gives two decimals, and more only where they are needed: "420.00", "0.00234".
func (a Amount) String() string {
	if a < 0 {
		return "-" + (-a).String()
	}
	fraction := strconv.FormatInt(int64(Unit+a%Unit), 10)[1:] // with its leading zeros
	return strconv.FormatInt(int64(a/Unit), 10) + "." + fraction[:2] + strings.TrimRight(fraction[2:], "0")
}

var symbols = map[string]string{"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}

// Format writes the amount for people: "$4,200.00", "CHF 0.0004".
func (a Amount) Format(currency string) string {
	if a < 0 {
		return "−" + (-a).Format(currency)
	}
	whole, fraction, _ := strings.Cut(a.String(), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	symbol, ok := symbols[currency]
	if !ok {
		symbol = currency + "\u00a0"
	}
	return symbol + whole + "." + fraction
}

// MarshalJSON writes a decimal string.
func (a Amount) MarshalJSON() ([]byte, error) { return []byte(`"` + a.String() + `"`), nil }

// UnmarshalJSON reads a string or a number, digit for digit.
func (a *Amount) UnmarshalJSON(data []byte) (err error) {
	if text := string(data); text != "null" {
		*a, err = Parse(strings.Trim(text, `"`))
	}
	return err
}
