// Package gate is the check before a side effect: it binds the approval, holds the money and records
// the intent, then follows each attempt until its outcome is known.
//
// # The life of an action
//
// An [Action] is one side effect under one key. An agent calls [Service.Begin], which runs the checks listed in
// preconditions.go and then grants an [Attempt] with a lease. The worker calls the vendor, and reports the result with
// [Service.Report]: succeeded, failed (surely not applied) or unknown. An attempt whose lease ends is unknown too.
//
// An action with an unknown attempt is in doubt. Its money stays held, and its key is granted again only if the vendor
// would apply a repeat once. A late result, such a retry, or a finding settles the doubt. If the agent cannot bring
// that about, the action is escalated: an operator gets a review of kind outcome. Whatever is learnt of an outcome goes
// through outcome.go, which keeps the budget, the vendor's breaker and that review in step.
//
// # Findings
//
// A finding is what somebody learnt by asking the vendor. It arrives as a [Discovery], or from a vendor's statement as
// a [Settlement]. It is logged as [Found], stored in the action as a [Finding], and shown as a [FindingDocument].
//
// # Statements
//
// A statement is read by a [Mapping] into rows, which are checked for doubts, merged by key and matched to actions.
// One rule, in discrepancy.go, then judges each settlement. The [Preview] records the findings and rolls them back,
// to learn the [Effect] of each. A payment that differs from the books is a [Discrepancy], which a person may answer
// with a [Correction]. One that lowers a cost goes through the budget: see refund.go.
package gate
