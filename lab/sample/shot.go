package sample

import (
	"fmt"
	"math/rand/v2"
)

var lights = []struct{ name, sky, horizon, sun, hills, sea string }{
	{"dawn", "#7b8fc7", "#f7c9a3", "#fff1d0", "#54608f", "#3f5688"},
	{"noon", "#4d9fdc", "#cfeaf7", "#fffbe6", "#4e8a78", "#1f6f9b"},
	{"dusk", "#3c2f63", "#f0875a", "#ffd08a", "#372a52", "#2a2a55"},
	{"night", "#0b1230", "#27407a", "#e8eefc", "#101a3c", "#0c1633"},
}

// drawShot sketches a ferry on the water as an SVG. The same shot is always the same picture.
func drawShot(episode, shot int) (light string, svg []byte) {
	random := rand.New(rand.NewPCG(uint64(episode), uint64(shot)))
	l := lights[random.IntN(len(lights))]
	shore := 100 + random.IntN(25)
	hills := fmt.Sprintf("0,%d", shore)
	for x := 0; x <= 320; x += 40 {
		hills += fmt.Sprintf(" %d,%d", x, shore-random.IntN(38))
	}
	return l.name, fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 320 180" `+
		`width="640" height="360">
<linearGradient id="sky" x2="0" y2="1"><stop stop-color="%s"/><stop offset=".7" stop-color="%s"/></linearGradient>
<rect width="320" height="180" fill="url(#sky)"/><circle cx="%d" cy="%d" r="14" fill="%s"/>
<polygon points="%s 320,%d" fill="%s"/><rect y="%[7]d" width="320" height="90" fill="%[9]s"/>
<g transform="translate(%d %d) scale(%.1f)"><path d="M-34 0h68l-9 12h-52z" fill="#12161d"/>`+
		`<path d="M-24 0v-10h42v10zM-14-10v-8h22v8z" fill="#f3f0e8"/>
<path d="M-5-18v-8h6v8z" fill="#c8452f"/>`+
		`<path d="M-20-5h34" stroke="#e0a93c" stroke-width="3" stroke-dasharray="4 3"/></g></svg>`,
		l.sky, l.horizon, 30+random.IntN(260), 22+random.IntN(36), l.sun, hills, shore, l.hills, l.sea,
		60+random.IntN(200), shore+14+random.IntN(22), 0.7+random.Float64())
}
