// Package store is the engine under Sluice: a hash-chained event log, the tables projected from it, group commit
// and a change feed, on SQLite or PostgreSQL. It knows no review or budget.
//
// # Batches
//
// [Store.Do] queues a [Command]. The writer takes the commands that are waiting, for at most 15 ms or 512 KiB of rows,
// and runs them one after another in one transaction: a batch. Each sees what those before it wrote. They share one
// write to disk, and no caller is answered before that. A command that fails is undone alone, and its neighbours
// commit.
//
// People's commands are taken first, then results and heartbeats, then the rest, shared fairly between tokens: see
// [Priority]. Nothing interrupts a command that has started, so work of unbounded size goes through [InPieces].
//
// # What a context can ask of a command
//
// These work through any method that passes its context to [Store.Do]:
//
//   - [Rehearse] runs the command and undoes it, which is how a preview is made.
//   - [WithSeen] says what the caller had seen, which the command checks with [Tx.RequireSeen].
//   - [TrackChanges] tells the caller whether the command changed anything.
//
// # Held rows
//
// [Table.Put] does not write its row. The transaction holds the row in memory, and later sends it with others, up
// to 128 in an INSERT. Sent is not committed: other connections see nothing until the batch ends. A held row is sent
// at the first of these moments, and at no other:
//
//  1. Before a statement whose text contains the name of the row's table. All the table's held rows go. The exception
//     is a query through [Table.Only], which sends them only if one has the given value in the given column.
//  2. Before a write to any table, if the command that put the row has finished. A write is an Exec, a query that
//     does not start with exactly "SELECT", or the sending of the running command's own held rows.
//  3. When 2,048 rows or 4 MiB have been put since this rule last applied. All held rows go.
//  4. Just before the commit.
//
// Say command A puts a review, and then command B of the same batch runs:
//
//	SELECT … FROM budgets          nothing is sent
//	SELECT … FROM reviews, Only    nothing is sent, unless B asks for the ID of A's review
//	reviewTable.Put(…)             nothing is sent: both reviews are held
//	UPDATE budgets …               A's review is sent (2), and B's stays held
//	SELECT … FROM reviews          B's review is sent (1)
//
// Rule 1 makes held rows invisible to callers. It goes by name, so the migrations must have no view, trigger or
// foreign key, through which a statement could reach a table that it does not name.
//
// Rule 2 lets a command be undone alone. Its writes follow a savepoint, and the rows of finished commands are sent
// before that savepoint. To undo it, the transaction drops the rows that it still holds, which are never sent, and
// rolls back to the savepoint.
//
// If the database rejects a held row, as for a constraint, nobody knows whose it was. The batch is rolled back and
// each command runs again alone, so that only the row's own command fails. A neighbour whose second run takes another
// path, because it had relied on the failed command, is undone and told to try again.
//
// # Contracts
//
// Three shortcuts are right only if their callers keep a promise. In a test binary every command checks them, without
// changing when rows are sent, and a broken promise fails with [ErrMisuse]:
//
//   - [Recall] keeps a row for the batch, and on SQLite for the next ones until anybody else writes. Code that
//     changes the row calls [Remember] or [Forget]. The check loads the row again and compares.
//   - [Table.Only] skips held rows. The query filters on that column, which never changes.
//     The check repeats the query with the held rows and compares.
//   - [Table.Put] on a [Table.Replacing] table updates only the later columns. The earlier ones never change.
//     The check compares them with the row that is replaced.
//
// A comparison is skipped past 256 held rows of a table, and where another stream's commit could explain a difference.
//
// Most mistakes show only when commands share a batch. Tests force that with storetest.InOneBatch.
package store
