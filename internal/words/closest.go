package words

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest finds the known word that a mistyped or shortened one probably stands for. The first wins a tie.
func Closest[T ~string](typed T, known []T) (closest T, found bool) {
	const longest, shortestPrefix = 64, 4
	word := strings.ToLower(string(typed))
	if word == "" || len(word) > longest {
		return "", false
	}
	// Two swapped letters are two edits. A longer word may have more, and a very short one fewer.
	allowed := min(max(2, len(word)/4), len(word)/2)
	best := allowed + 1
	for _, candidate := range known {
		name := strings.ToLower(Clip(string(candidate), 2*longest))
		distance := levenshtein.ComputeDistance(word, name)
		if len(word) >= shortestPrefix && strings.HasPrefix(name, word) {
			distance = min(distance, allowed)
		}
		if distance < best {
			closest, best = candidate, distance
		}
	}
	return closest, best <= allowed
}

// DidYouMean gives "; did you mean X?" for the end of a message, or nothing if no known word is close.
func DidYouMean[T ~string](typed T, known []T) string {
	closest, found := Closest(typed, known)
	if !found {
		return ""
	}
	return "; did you mean " + string(closest) + "?"
}
