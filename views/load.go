package views

import (
	"math"
	"strconv"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

// LoadRanges are the lengths of time that the load page can show.
var LoadRanges = []time.Duration{10 * time.Minute, time.Hour, 8 * time.Hour, duration.Day, 7 * duration.Day}

// Load is the load on reviewers, now and over a range of time.
type Load struct {
	Range      time.Duration
	AskedRange string            // as the address gives it, which another team's link keeps
	Status     pressure.Status   // of the team that the page is about
	Teams      []pressure.Status // of every team; empty in a project with none
	Trends     review.Trends
	Samples    []pressure.Sample
	Offers     RuleOffers
}

func (l Load) tabs(f Frame) (list []tab) {
	for _, length := range LoadRanges {
		list = append(list, tab{
			label:   duration.Rough(length),
			href:    loadPath(f, l.Status.Team, "range", duration.Duration(length).String()),
			current: length == l.Range,
		})
	}
	return list
}

var levelTones = map[pressure.Level]Tone{pressure.Slowed: Amber, pressure.Paused: Red}

func (l Load) chart(title string, all ...series) chart {
	return chart{title: title, from: l.Trends.From, step: l.Trends.Step, series: all, format: plainNumber}
}

// throttled shades the steps in which upstream was held back.
func (l Load) throttled(c chart) chart {
	c.shadingKey = []Badge{{"Slowed", Amber}, {"Paused", Red}}
	for _, sample := range l.Samples {
		c.shading = append(c.shading, levelTones[sample.Level])
	}
	return c
}

func (l Load) waitChart() chart {
	unit, name := time.Minute, " min"
	if l.Status.SLO() < 2*time.Minute {
		unit, name = time.Second, " s"
	}
	waits := series{name: "Median wait"}
	for _, sample := range l.Samples {
		waits.values = append(waits.values, float64(sample.Wait)/float64(unit))
	}
	c := l.chart("Median wait", waits)
	c.format = func(value float64) string { return plainNumber(value) + name }
	c.limit = float64(l.Status.SLO()) / float64(unit)
	c.limitLabel = "Target"
	return l.throttled(c)
}

func (l Load) flowChart() chart {
	arrived := series{name: "Arrived", muted: true, values: floats(l.Trends.Arrivals)}
	decided := series{name: "Decided", values: floats(l.Trends.Decisions)}
	c := l.chart("Arrivals and decisions", arrived, decided)
	c.bars = true
	return c
}

func (l Load) depthChart() chart {
	return l.throttled(l.chart("Reviews waiting", series{name: "Waiting", values: floats(l.Trends.Depth)}))
}

func (l Load) votes() (total int) {
	for _, person := range l.Trends.People {
		total += person.Votes
	}
	return total
}

func floats(counts []int) []float64 {
	values := make([]float64, len(counts))
	for i, count := range counts {
		values[i] = float64(count)
	}
	return values
}

// plainNumber has one decimal at most.
func plainNumber(value float64) string {
	return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64)
}
