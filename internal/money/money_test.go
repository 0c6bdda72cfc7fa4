package money

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"420": "420.00", "0.1": "0.10", ".5": "0.50", "1.5e-05": "0.000015", "1E3": "1000.00", "010": "10.00",
		"0.0023400000000000001": "0.00234", "0.0000001": "0.000001", "0.0000015": "0.000002", "1e-999": "0.000001",
		"0": "0.00", "-0": "0.00", "-2.5": "-2.50", "  7  ": "7.00", "999999999999.999999": "999999999999.999999",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "1,000", "$5", "1/2", "0x10", "NaN", "1e999", "1e99999999", "1000000000000.01", "1_0",
	} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %s, want an error", text, got)
		}
	}
}

func TestAddRefusesOverflow(t *testing.T) {
	if _, err := Max.Add(1); err == nil {
		t.Error("a sum past Max was accepted")
	}
}

func TestFormat(t *testing.T) {
	for want, got := range map[string]string{
		"$1,234,200.00":   (1_234_200 * Unit).Format("USD"),
		"CHF\u00a00.0004": Amount(400).Format("CHF"),
		"−€5.00":          (-5 * Unit).Format("EUR"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
