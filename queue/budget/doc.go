// Package budget keeps ceilings, the money held and spent against them, and the record of who authorized what.
//
// A [Budget] has a ceiling of its own, for good or for each month, and may have one for each run. A [Scope] names one
// of these ceilings, and a [Balance] is what stands against it. Every change of a balance is an [Entry] in the ledger.
//
// The gate calls [Budget.Require] and [Budget.Hold] before an action, and [Budget.Settle] after it. Owners call
// [Service.TopUp] and [Service.Adjust]. What needs an owner's word becomes a [Question], which waits in the queue as a
// review of kind budget: a call that hit a ceiling, a request for more money, or a proposal for a second owner.
//
// An [Amendment] changes the ceilings or closes the budget. It is a further record too: see schedule.go for how the
// ceilings of any month are found from those records.
package budget
