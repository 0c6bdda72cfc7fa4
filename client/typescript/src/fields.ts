// What each call can say. The fields have the API's names, and its reference describes them.

/** A decimal string, such as "12.50", or a number. */
export type Money = string | number;
/** Such as "90s" or "2h". */
export type Duration = string;
export type Irreversibility = "irreversible" | "costly" | "reversible";

export interface CallOptions {
  /** Stops the call, which then rejects with the signal's reason. A review that was submitted stays in the queue. */
  signal?: AbortSignal | undefined;
}

export interface Action {
  name: string;
  args?: unknown;
}

/** Something for a reviewer to look at. A file's content is an ID from `upload`. */
export interface Evidence {
  label?: string;
  type?: "text" | "markdown" | "json" | "diff" | "link" | "file" | "media";
  content: unknown;
}

/** One value that a question asks for. `name` is its key in the answer. */
export interface Field {
  name: string;
  type: "text" | "number" | "boolean" | "date" | "choice";
  label?: string;
  required?: boolean;
  multiple?: boolean;
  /** `file` is an ID from `upload`. A picture is shown as the button. */
  options?: readonly { id: string; label?: string; file?: string }[];
}

export interface Origin {
  run_id?: string;
  trace_id?: string;
  root_trace_id?: string;
}

/** What a review and a call to the gate both say of the work. */
export interface Stakes extends Origin {
  irreversibility?: Irreversibility;
  deadline?: Date | string;
  blocks?: number;
  inputs?: Record<string, string>;
}

/** What a review can say besides its key, title and action. */
export interface ReviewFields extends Stakes {
  summary?: string;
  category?: string;
  team?: string;
  timeout?: Duration;
  on_deadline?: "expire" | "escalate";
  budget_risk?: Money;
  requested_by?: string;
  editable?: boolean;
  choices?: readonly { id: string; label?: string }[];
  admission?: string;
  valid_for?: Duration;
  metadata?: unknown;
  facts?: Record<string, unknown>;
  evidence?: readonly Evidence[];
  /** The values to ask a person for, in the place of an action. */
  question?: { fields: readonly Field[] };
  revisable?: boolean;
  supersedes?: string;
}

export interface ReviewRequest extends ReviewFields {
  /** Your stable name for the question. After a crash, asking again resumes the wait. */
  key: string;
  title: string;
  action?: Action;
}

/** What a call to the gate can say besides its action. */
export interface GateFields extends Stakes {
  /** Your stable name for the side effect. */
  key: string;
  review_id?: string;
  budget?: string;
  cost?: Money;
  vendor?: string;
  fallback_for?: string;
  compensates?: string;
  recovery?: "none" | "lookup" | "idempotent";
  key_valid_for?: Duration;
  max_attempts?: number;
  lease?: Duration;
}

export interface GateRequest extends GateFields {
  action: Action;
}

/** Its name, service and labels make it that alert. */
export interface Alert extends Origin {
  name: string;
  status?: "firing" | "resolved";
  severity?: "info" | "warning" | "critical";
  summary?: string;
  service?: string;
  labels?: Record<string, string>;
  starts_at?: Date | string;
  runbook_url?: string;
  group?: string;
}

export interface ReviewFilter {
  state?: string;
  kind?: string;
  category?: string;
  /** Its own team, or one that it was escalated to. "-" picks the reviews with none. */
  team?: string;
  run_id?: string;
  key?: string;
  q?: string;
  agent?: string;
  action?: string;
  decider?: string;
  outcome?: "approved" | "rejected" | "answered" | "expired" | "cancelled" | "stale";
  min_amount?: Money;
  max_amount?: Money;
  from?: Date | string;
  to?: Date | string;
}

/** How much more of the same an approver allows. */
export interface Allow {
  for: Duration;
  count?: number;
  total?: Money;
  /** The arguments that must keep their values: all of them by default, and none if it is empty. */
  same?: readonly string[];
}

/** Each answer also has the other members that the API's reference lists. */
export type Members = Record<string, unknown>;

/** What would become of a review. Even "allow" authorizes nothing. */
export interface Checked extends Members {
  verdict: "allow" | "ask" | "deny" | "none";
  rules: { name: string; reason?: string }[];
  reason?: string;
  team?: string;
}

/** What a person has allowed in one run, and what is left of it. */
export interface Allowance extends Members {
  id: string;
  state: "active" | "used_up" | "expired" | "revoked" | "ended";
  by: string;
  run_id: string;
  action: string;
  same?: string[];
  used: number;
  count_left?: number;
  total_left?: string;
}
