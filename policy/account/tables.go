package account

import "github.com/sluice-console/sluice/store"

func registerTables(schema *store.Schema) {
	schema.Tables("projects", "people", "memberships", "tokens")
	registerIdentities(schema)
	registerTeams(schema)
	store.Declare[Invited](schema)
	store.Declare[SignedIn](schema)
	store.Declare[SignedOut](schema)
	store.Project(schema, func(w store.Writer, _ store.Event, p ProjectAdded) error {
		return w.Exec("INSERT INTO projects VALUES (?)", p.Project)
	})
	store.Project(schema, func(w store.Writer, _ store.Event, p PersonAdded) error {
		return w.Exec("INSERT INTO people VALUES (?, 0, 0)", p.Person)
	})
	store.Project(schema, func(w store.Writer, _ store.Event, p PersonJoined) error {
		return w.Exec("UPDATE people SET joined = 1 WHERE name = ?", p.Person)
	})
	store.Project(schema, func(w store.Writer, _ store.Event, p PersonDisabled) error {
		return w.Exec("UPDATE people SET disabled = 1 WHERE name = ?", p.Person)
	})
	store.Project(schema, func(w store.Writer, _ store.Event, p PersonEnabled) error {
		return w.Exec("UPDATE people SET disabled = 0 WHERE name = ?", p.Person)
	})
	store.Project(schema, applyRoles)
	store.Project(schema, applyTokenOwner)
	store.Project(schema, func(w store.Writer, e store.Event, t TokenCreated) error {
		return w.Exec("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, '')",
			t.ID, t.Project, t.Name, t.Kind, t.Person, store.JSON(t.Allow), e.Actor, e.Time, t.ExpiresAt)
	})
	store.Project(schema, func(w store.Writer, e store.Event, t TokenRevoked) error {
		store.Forget(w, tokenKey(t.ID))
		return w.Exec("UPDATE tokens SET revoked_at = ? WHERE id = ?", e.Time, t.ID)
	})
}

func applyRoles(w store.Writer, _ store.Event, set RolesSet) error {
	if len(set.Roles) == 0 {
		if err := w.Exec("DELETE FROM memberships WHERE project = ? AND person = ?", set.Project, set.Person); err != nil {
			return err
		}
		const leave = `UPDATE people SET joined = 0
			WHERE name = ? AND NOT EXISTS (SELECT 1 FROM memberships WHERE person = name)`
		return w.Exec(leave, set.Person)
	}
	const upsert = `INSERT INTO memberships (project, person, roles) VALUES (?, ?, ?)
		ON CONFLICT (project, person) DO UPDATE SET roles = excluded.roles`
	return w.Exec(upsert, set.Project, set.Person, store.JSON(set.Roles))
}
