package main

import (
	"fmt"

	"github.com/sluice-console/sluice/store"
)

type connectionFlags struct {
	DatabaseConnections int `placeholder:"N" help:"The most connections to PostgreSQL. By default 18, or 8 behind a pooler."`
}

func (f connectionFlags) checkConnections() error {
	if f.DatabaseConnections != 0 && f.DatabaseConnections < store.MinConnections {
		return fmt.Errorf("--database-connections must be at least %d", store.MinConnections)
	}
	return nil
}
