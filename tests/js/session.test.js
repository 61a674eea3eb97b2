import assert from "node:assert/strict";
import { test } from "node:test";
import { linkTo } from "../../assets/js/state/links.js";
import { gather } from "../../assets/js/state/report.js";
import { restore, save } from "../../assets/js/state/saving.js";
import { MANIFEST, open, turn } from "./fakes.js";

const painted = (session) => session.shown("style").results.painted;

async function withPainting() {
  const opened = await open();
  opened.session.openTab("style");
  opened.session.jobs.run("style", "run");
  await opened.server.drain();
  return opened;
}

test("an undeclared name throws", async () => {
  const { session } = await open();
  assert.throws(() => session.edit("detect", { scor: 1 }), /scor/);
  await assert.rejects(session.jobs.run("style", "weight"), /weight/);
});

test("a live or hidden setting asks nothing, and a drag asks for its last value", async () => {
  const { session, server } = await open();
  session.edit("detect", { score: 0.9, prompts: "dog" });
  assert.equal(server.pending.length, 0);
  for (const model of ["a", "b", "c"]) session.edit("detect", { model });
  assert.equal(server.pending.length, 1);
  await server.answer();
  assert.deepEqual(
    server.pending.map(({ request }) => request.settings.model),
    ["c"],
  );
});

test("a slow answer goes to its own picture, and drawn boxes stay with theirs", async () => {
  const { session, server } = await open();
  session.edit("detect", { drawn: [1] });
  session.choose("dog");
  await server.answer();
  assert.deepEqual([session.shown("detect").results, session.shown("detect").settings.drawn], [{}, []]);
  session.choose("horses");
  assert.deepEqual(session.shown("detect").results.boxes.data.settings.drawn, [1]);
});

test("a job's result is kept for its picture and painting, and marked when other settings move", async () => {
  const { session } = await withPainting();
  session.edit("style", { painting: "harvest" });
  assert.equal(painted(session), undefined);
  session.edit("style", { painting: "night", weight: 6 });
  assert.equal(painted(session).outdated, true);
  session.edit("style", { weight: 5 });
  assert.equal(painted(session).outdated, false);
});

test("a double click runs once", async () => {
  const { session, server } = await open();
  session.jobs.run("style", "run");
  session.jobs.run("style", "run");
  assert.deepEqual([server.pending.length, server.stopped.size], [1, 0]);
});

test("an extra gives way to any action, and leaves a finished result", async () => {
  const { session, server } = await open();
  session.openTab("style");
  session.jobs.run("style", "run");
  await server.answer();
  session.edit("style", { weight: 6 });
  assert.equal(server.stopped.size, 0);
  server.pending[0].onReply({ value: { status: "running", is_extra: true, revision: 2, settings: {}, data: {} } });
  session.edit("style", { weight: 7 });
  assert.equal(server.stopped.size, 1);
  server.restart();
  await turn();
  assert.equal(painted(session).status, "finished");
});

test("Undo brings back what Reset took", async () => {
  const { session } = await withPainting();
  session.edit("style", { weight: 7 });
  const before = painted(session);
  session.reset("style");
  assert.deepEqual([painted(session), session.shown("style").settings.weight], [undefined, 5]);
  session.notices[0].action.run();
  assert.deepEqual([painted(session), session.shown("style").settings.weight], [before, 7]);
});

test("uploads keep the name that they were chosen under, and what was typed since", async () => {
  const { session, server } = await open();
  for (const name of ["cats", "dogs"]) {
    session.edit("detect", { name });
    session.transfers.upload("detect", { name: "class" }, [{ name: `${name}.zip`, size: 1 }]);
  }
  session.edit("detect", { name: "birds" });
  await server.drain();
  const { added, name } = session.shown("detect").settings;
  assert.deepEqual([added.map((each) => each.name), name], [["cats", "dogs"], "birds"]);
});

test("what the server has lost leaves the settings, with a notice", async () => {
  const { session, server } = await open();
  session.edit("detect", { added: ["a", "b"].map((token) => ({ token, name: `${token}s` })) });
  server.gone.add("a");
  server.restart();
  await session.server.poll();
  await server.drain();
  assert.deepEqual(session.shown("detect").settings.added, [{ token: "b", name: "bs" }]);
  assert.match(session.notices[0].text, /no longer has your added “as”/);
});

test("the page tells a server that is down from a lapsed login, and recovers", async () => {
  for (const [state, words] of [
    ["down", /cannot be reached/],
    ["login", /login has lapsed/],
  ]) {
    const { session, server } = await open();
    server.state = state;
    session.edit("detect", { model: "ssd" });
    await turn();
    assert.match(session.queries.fault("detect", "horses").message, words);
    server.state = "up";
    await session.server.poll();
    await server.drain();
    assert.equal(session.shown("detect").results.boxes.data.settings.model, "ssd");
  }
});

test("a link holds what differs, and says what it leaves out", async () => {
  const { session } = await withPainting();
  session.edit("style", { weight: 7, painting: "own" });
  const { query, leftOut } = linkTo(session.workspace, false);
  assert.deepEqual(Object.fromEntries(new URLSearchParams(query)), {
    v: "2",
    tab: "style",
    picture: "horses",
    settings: '{"weight":7}',
    without: "1",
  });
  assert.deepEqual(leftOut, ["painting"]);
  assert.match(linkTo(session.workspace, true).query, /own/);
});

test("no token or run reaches a report, and no picture reaches the browser's storage", async () => {
  const { session } = await withPainting();
  const { report } = await gather(session, ["horses"]);
  const style = report.parts[0].tabs[1];
  assert.deepEqual([style.settings, style.results.painted.settings], [{ weight: 5 }, { weight: 5 }]);
  assert.ok(!JSON.stringify(report).includes(session.workspace.result("style", "painted").id));
  assert.equal(JSON.parse(save(session.workspace)).jobs[0].data, null);
});

/** Mulberry32. */
function seeded(seed) {
  let state = seed;
  return (choices) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return choices[((mixed ^ (mixed >>> 14)) >>> 0) % choices.length];
  };
}

for (let seed = 0; seed < 60; seed++) {
  test(`after random walk ${seed}, screen, download and report agree`, async () => {
    const pick = seeded(seed);
    let { session, server, saved } = await open();
    const answer = () => server.pending.length && server.answer(pick([...server.pending.keys()]));
    const actions = [
      ...[answer, answer, answer, answer],
      () => session.openTab(pick(["detect", "style"])),
      () => session.choose(pick(["horses", "dog"])),
      () =>
        session.edit(
          "detect",
          pick([{ model: pick(["detr", "ssd"]) }, { score: pick([0.1, 0.9]) }, { drawn: [seed] }]),
        ),
      () => session.edit("style", pick([{ weight: pick([1, 5]) }, { painting: pick(["night", "harvest"]) }])),
      () => void session.jobs.run("style", "run"),
      () => session.jobs.stop("style"),
      () => session.reset(session.workspace.tab),
      () => session.undo(session.workspace.tab),
      () => {
        server.restart();
        return session.server.poll();
      },
      async () => {
        const [text, before] = [save(session.workspace), session.workspace.settings("style")];
        session.isOpen = false;
        server.pending = [];
        ({ session, saved } = await open(server, restore(MANIFEST, text)));
        assert.deepEqual(session.workspace.settings("style"), before);
      },
    ];
    for (let step = 0; step < 60; step++) {
      await pick(actions)();
      await turn();
      const { tab, picture } = session.workspace;
      for (const { data, settings } of Object.values(session.shown(tab).results)) {
        assert.deepEqual([data.picture, data.settings], [picture, settings]);
      }
    }
    await server.drain();
    for (const [tab, download, made] of [
      ["detect", "csv", "model"],
      ["style", "png", "weight"],
    ]) {
      session.openTab(tab);
      await server.drain();
      const [onScreen] = Object.values(session.shown(tab).results);
      session.transfers.download(tab, download);
      const gathering = gather(session, [session.workspace.picture]);
      await server.drain();
      const reported = (await gathering).report.parts[0].tabs.find(({ name }) => name === tab);
      const file = saved.pop();
      assert.deepEqual(Object.values(reported?.results ?? {})[0]?.data, onScreen?.data);
      assert.deepEqual([file?.picture, file?.settings[made]], [onScreen?.data.picture, onScreen?.data.settings[made]]);
      assert.equal(reported?.settings[made], onScreen?.data.settings[made]);
      if (tab === "style") assert.equal(file?.uses.painted.revision, onScreen?.data.revision);
      else assert.equal(onScreen.outdated, false);
    }
  });
}

test("an automatic command runs once for each result that is missing, and its query follows it to the end", async () => {
  const { session, server } = await open();
  session.openTab("set");
  await server.drain();
  const [searched, scored] = ["searched", "scored"].map((name) => session.workspace.result("set", name));
  assert.deepEqual(scored.uses, { searched: { run: searched.id, revision: 3 } });
  assert.equal(session.workspace.result("set", "stills"), undefined);
  for (const changes of [{ model: "own", file: "a" }, { model: "detr" }, { file: "b" }]) {
    session.edit("set", changes);
    await server.drain();
  }
  assert.equal(server.runs.size, 2);
  assert.equal(session.workspace.result("set", "searched"), searched);
});

test("an automatic command that is stopped at once stays stopped", async () => {
  const { session, server } = await open();
  session.openTab("set");
  session.jobs.stop("set");
  await server.drain();
  assert.equal(server.runs.size, 1);
});
