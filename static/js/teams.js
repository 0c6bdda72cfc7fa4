// The socket tells of the whole project. This narrows its news to the teams that the page and the person are for.

/** A lane is a team and those escalated to, with spaces between. No teams stand for all. @param {?string[]} teams */
const isFor = (teams, lane = "") => !teams || lane.split(" ").some((team) => teams.includes(team));

/** Changes the queue's count to that of the teams shown, and keeps other teams' arrivals from being announced. */
export function narrowToTeams({ counts, reviews }) {
  const marked = document.querySelector("[data-teams]");
  if (!marked) return;
  const { shown, own } = JSON.parse(marked.dataset.teams);
  counts.queue = Object.entries(counts.lanes ?? {})
    .filter(([lane]) => isFor(shown, lane))
    .flatMap(([, byKind]) => Object.values(byKind))
    .reduce((sum, count) => sum + count, 0);
  for (const news of reviews ?? []) news.arrived &&= isFor(own, news.lane);
}
