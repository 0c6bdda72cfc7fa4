package main

type operationsCommands struct {
	Backup  backupCommand  `cmd:"" group:"Administration" help:"Write the whole database to one file, while servers go on running."`
	Restore restoreCommand `cmd:"" group:"Administration" help:"Put a backup in place of the database, and halt every project. Stop the servers first."`
	Copy    copyCommand    `cmd:"" group:"Administration" help:"Copy a stopped installation into an empty PostgreSQL database, and verify it."`
	Erase   eraseCommand   `cmd:"" group:"Administration" help:"Erase a review's arguments, summary, evidence and files for good."`
	Audit   auditCommand   `cmd:"" group:"Administration" help:"Export the log as JSON Lines or CSV."`
}
