package queue

import "github.com/sluice-console/sluice/store"

// seqSources are the rows that show a log to have been cut short together with its head:
// the latest action, the latest review to close, and the latest to open.
var seqSources = []store.SeqSource{
	{
		Table: "actions", StreamColumn: "project",
		Latest: "SELECT seq FROM actions WHERE project = ? ORDER BY seq DESC LIMIT 1",
	},
	{
		Table: "reviews", StreamColumn: "project",
		Latest: "SELECT moved_seq FROM reviews WHERE project = ? AND state <> 'pending' ORDER BY moved_seq DESC LIMIT 1",
	},
	{
		Table: "reviews", StreamColumn: "project",
		Latest: `SELECT moved_seq FROM reviews WHERE project = ? AND state = 'pending'
			ORDER BY opened_at DESC, moved_seq DESC LIMIT 1`,
	},
}
