// Walking through the tour. It borrows the visitor's settings, and gives them back at its end.
import { named, same } from "./results.js";
import { STEPS } from "./tour-steps.js";

/** @import { Session } from "./session.js" */

/**
 * @typedef {{ tab: string, picture: string | null, name: string, before: unknown, set: unknown }} Borrowed
 * @typedef {{ step: number, borrowed: Borrowed[] }} Progress
 */

/**
 * A step past the last ends the tour.
 * @param {Session} session
 * @param {number} step
 */
export function goToStep(session, step) {
  if (step >= STEPS.length) return leaveTour(session);
  const { workspace } = session;
  const { tab, settings = {}, command } = STEPS[Math.max(0, step)];
  const [{ controls, commands }, now, borrowed] = [
    workspace.info(tab),
    workspace.settings(tab),
    workspace.tour?.borrowed ?? [],
  ];
  for (const [name, set] of Object.entries(settings)) {
    const picture = named(controls, name).per_picture ? workspace.picture : null;
    const earlier = borrowed.find((each) => each.tab === tab && each.name === name && each.picture === picture);
    if (earlier) earlier.set = set;
    else borrowed.push({ tab, picture, name, before: now[name], set });
  }
  workspace.tour = { step: Math.max(0, step), borrowed };
  workspace.edit(tab, settings);
  session.openTab(tab);
  const isFree = command && !workspace.result(tab, named(commands, command).output) && !session.jobs.running.has(tab);
  if (isFree) session.jobs.run(tab, command);
}

/**
 * What the visitor has changed meanwhile stays.
 * @param {Session} session
 */
export function leaveTour(session) {
  const { workspace } = session;
  for (const { tab, picture, name, before, set } of workspace.tour?.borrowed ?? []) {
    const on = picture ?? workspace.picture;
    if (same(workspace.settings(tab, on)[name], set)) workspace.edit(tab, { [name]: before }, on);
  }
  workspace.tour = null;
  session.changed();
}
