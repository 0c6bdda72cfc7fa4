// A form can end its own session, as a change of password does. Reloading then would cut off its answer, which carries
// the new session, and could stop the server half way through the form's commands.
const LONGEST_ANSWER_MS = 20_000;

let answeredBy = 0;

addEventListener("submit", ({ target, defaultPrevented }) => {
  if (!defaultPrevented && target.matches("[method=post]")) answeredBy = performance.now() + LONGEST_ANSWER_MS;
});

/** Reloads the page at once, unless a form is on its way. Then it reloads only if no answer takes the page's place. */
export function reloadUnlessAnswered() {
  setTimeout(() => location.reload(), Math.max(0, answeredBy - performance.now()));
}
