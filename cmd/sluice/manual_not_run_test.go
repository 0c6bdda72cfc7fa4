package main

// blocksNotRunHere lists, by page, the blocks that TestManual does not run. A row covers every block that holds
// its text, and gives the test that runs them, or the reason why none can. TestManualCommands still checks
// their subcommands and flags.
var blocksNotRunHere = map[string][]struct{ holding, why string }{
	"README": {
		{"go test ./...", "TestTheDemoGoesOnWhenYouDecide"},
	},
	"architecture": {
		{"go test", "it builds and tests Sluice itself"},
	},
	"incidents": {
		{"webhook_configs", "it is Alertmanager's configuration"},
	},
	"integrations": {
		{"", "TestTheSnippetsOfTheIntegrationsPageRun"},
	},
	"operations": {
		{"systemctl", "it needs root and systemd"},
		{"docker build", "it needs a Docker engine"},
	},
	"lab": {
		{"--fault cut_stream", "TestAStreamingWorkerGoesFromInitToAPassAndItsNaiveTwinFails"},
		{"--unprotected", "TestEachCatalogueEntryPassesAndItsTwinFailsForItsReason"},
	},
	"performance": {
		{"sluice-bench", "the benchmark takes half an hour"},
	},
	"typescript": {
		{"", "TestTypeScript"},
	},
}
