// Package migrations embeds the SQL that builds each database.
// The two folders hold the same numbers and must give the same tables.
package migrations

import "embed"

// Files holds sqlite/ and postgres/, in goose's format.
//
//go:embed sqlite/*.sql postgres/*.sql
var Files embed.FS
