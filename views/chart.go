package views

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// chart is values over equal steps of time, drawn as SVG with a table as its text equivalent.
type chart struct {
	title  string
	from   time.Time
	step   time.Duration
	labels []string // They name the steps, in place of from and step.
	series []series
	bars   bool                 // lines by default
	format func(float64) string // writes a value with its unit
	limit  float64              // a dashed line, if above zero
	// limitLabel names that line.
	limitLabel string
	// shading marks steps with a tone, and shadingKey says what each tone means.
	shading    []Tone
	shadingKey []Badge
}

type series struct {
	name   string
	tone   Tone // the accent colour if Neutral
	muted  bool
	values []float64
}

// The drawing area, in the units of the viewBox.
const (
	chartWidth, chartHeight = 480.0, 190.0
	plotLeft, plotRight     = 62.0, 474.0
	plotTop, plotBottom     = 10.0, 166.0
)

func (s series) class() string {
	return pick(s.muted, "series-soft", seriesClass(s.tone))
}

func seriesClass(tone Tone) string { return strings.TrimSuffix("series-"+string(tone), "-") }

func (c chart) steps() int { return len(c.series[0].values) }

func (c chart) start(i int) time.Time { return c.from.Add(time.Duration(i) * c.step) }

// top is the least round number that no value passes, and whose half is round too.
func (c chart) top() float64 {
	highest := c.limit
	for _, s := range c.series {
		highest = max(highest, slices.Max(s.values))
	}
	if highest <= 0 {
		return 2
	}
	magnitude := math.Pow(10, math.Floor(math.Log10(highest)))
	for _, round := range []float64{2, 4, 6, 8} {
		if round*magnitude >= highest {
			return round * magnitude
		}
	}
	return 10 * magnitude
}

func (c chart) stepWidth() float64 { return (plotRight - plotLeft) / float64(c.steps()) }

func (c chart) x(step float64) float64 { return plotLeft + step*c.stepWidth() }

func (c chart) y(value float64) float64 {
	return plotBottom - max(value, 0)/c.top()*(plotBottom-plotTop)
}

func (c chart) points(s series) string {
	points := make([]string, len(s.values))
	for i, value := range s.values {
		points[i] = coordinate(c.x(float64(i)+0.5)) + "," + coordinate(c.y(value))
	}
	return strings.Join(points, " ")
}

func (c chart) areaPoints(s series) string {
	return fmt.Sprintf("%.1f,%.1f %s %.1f,%.1f",
		c.x(0.5), plotBottom, c.points(s), c.x(float64(c.steps())-0.5), plotBottom)
}

// barWidth leaves a fifth of each step as the gap between groups.
func (c chart) barWidth() float64 { return c.stepWidth() * 0.8 / float64(len(c.series)) }

func coordinate(value float64) string { return fmt.Sprintf("%.1f", value) }
