// The recipe editor. Its widgets come from the table in pipelines/augment/operations.py.
Lab.recipeEditor = (element, { operations, presets }) => {
  const { h, put } = Lab;
  const tab = Lab.tabs.augment;
  const list = h("ol.lab-steps");
  let steps, written, opened;

  const save = (next) => {
    steps = next;
    tab.edit({ steps: (written = JSON.stringify(steps)) });
  };
  const rearrange = (next, open) => {
    opened = open;
    save(next);
    draw();
  };

  const slider = (index, name, { label, low, high, step }) => {
    const shown = h("output", {}, String(steps[index][name]));
    return h("label", {}, h("span", {}, label), Lab.range(`${operations[steps[index].op].title}: ${label}`, { min: low, max: high, step, value: steps[index][name] }, (value) => {
      shown.textContent = value;
      save(steps.with(index, { ...steps[index], [name]: value }));
    }), shown);
  };

  const row = (step, index) => {
    const { title, parameters } = operations[step.op];
    const move = (by) => steps[index + by] && rearrange(steps.with(index, steps[index + by]).with(index + by, steps[index]), index + by);
    const [first, ...others] = Object.entries(parameters).map(([name, about]) => slider(index, name, about));
    const more = h("div", { hidden: index !== opened && "" }, others,
      h("div.lab-buttons", {}, Lab.tool("up", "Earlier", () => move(-1), true), Lab.tool("down", "Later", () => move(1), true),
        Lab.tool("close", "Remove", () => rearrange(steps.toSpliced(index, 1)), true)));
    const name = h("button", { "aria-expanded": String(index === opened), title: `${title}: all settings`, onclick: () => {
      opened = index === opened ? undefined : index;
      draw();
      list.children[index].querySelector("button").focus();
    } }, title);
    return h("li", {}, name, first, more);
  };

  const draw = () => put(list, steps.map(row));
  const preset = h("select", { "aria-label": "Preset", onchange: () => tab.edit({ steps: presets[preset.value] }) },
    Object.keys(presets).map((name) => h("option", {}, name)), h("option", { value: "", hidden: "" }, "Your own"));
  const groups = [...new Set(Object.values(operations).map(({ group }) => group))];
  const add = h("select", { "aria-label": "Add a step", onchange: () => {
    const defaults = Object.entries(operations[add.value].parameters).map(([name, about]) => [name, about.default]);
    rearrange([...steps, { op: add.value, ...Object.fromEntries(defaults) }], steps.length);
    add.value = "";
  } }, h("option", { value: "", hidden: "" }, "+ Add a step"), groups.map((label) => h("optgroup", { label },
    Object.entries(operations).filter(([, { group }]) => group === label).map(([value, { title }]) => h("option", { value }, title)))));

  tab.onsync = () => {
    preset.value = Object.keys(presets).find((name) => presets[name] === tab.settings.steps) ?? "";
    if (tab.settings.steps === written) return;
    written = tab.settings.steps;
    try {
      steps = JSON.parse(written).filter(({ op }) => Object.hasOwn(operations, op));
    } catch {
      steps = []; // from a damaged link; the server's answer says so
    }
    draw();
  };
  put(element.firstChild, h("div.lab.lab-recipe", {}, h("div.lab-buttons", {}, preset, add), list));
  tab.onsync();
};
