package packet

import (
	"encoding/xml"
	"strings"

	"github.com/sluice-console/sluice/queue/report"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Seconds  float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Type    report.Verdict `xml:"type,attr"`
	Message string         `xml:"message,attr"`
}

// junit has a case for each point. An inconclusive one is an error, since CI would show a skip as green.
func (p Packet) junit() []byte {
	a := p.Assessment
	suite := junitSuite{
		Name: p.Plan.ID, Tests: len(a.Points), Failures: len(a.With(report.Fail)), Errors: len(a.With(report.Inconclusive)),
		Seconds: float64(p.Report.EndedAt.Sub(p.Report.StartedAt).Milliseconds()) / 1000,
	}
	for _, point := range a.Points {
		c := junitCase{Name: point.ID, Class: p.Plan.ID + "." + string(point.Area)}
		problem := &junitProblem{Type: point.Verdict, Message: point.Headline() + ": " + strings.Join(point.Reasons, "; ")}
		switch point.Verdict {
		case report.Fail:
			c.Failure = problem
		case report.Inconclusive:
			c.Error = problem
		case report.Pass:
		}
		suite.Cases = append(suite.Cases, c)
	}
	data, _ := xml.MarshalIndent(struct { // only strings and numbers are passed
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(data) + "\n")
}
