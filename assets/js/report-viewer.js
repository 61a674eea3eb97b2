// A saved report: each tab's stage, with the controls that need no server, and its settings.
Lab.showReport = ({ picture, date, tabs }) => {
  const { h } = Lab;

  const liveControl = (source, name, { label, low, high, step, default: initial }) => {
    const value = source.settings[name];
    if (typeof initial === "boolean") {
      return h("label", {}, h("input", { type: "checkbox", checked: value && "", onchange: (event) => source.edit({ [name]: event.target.checked }) }), label);
    }
    const shown = h("b", {}, String(value));
    return step && h("label", {}, label, Lab.range(label, { min: low, max: high, step, value }, (chosen) => {
      shown.textContent = chosen;
      source.edit({ [name]: chosen });
    }), shown);
  };

  document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  document.body.append(h("header", {}, h("h1", {}, "Vision Lab report"), h("p", {}, `${picture.name} · ${picture.width}×${picture.height} · ${date}`)));
  for (const saved of tabs) {
    const isLive = (name) => saved.about[name]?.mode === "live";
    const source = { ...saved, picture, saved: true, edit(changes) {
      for (const [name, value] of Object.entries(changes)) if (isLive(name)) this.settings[name] = value;
      stage.draw();
    } };
    const root = h("div.lab-report-stage");
    const listed = Object.entries(saved.about).filter(([name, { label }]) => label && saved.inUse.includes(name));
    const made = { ...saved.settings, ...saved.ranWith };
    const written = (name, { options, mode }) => {
      const value = (mode === "manual" ? made : saved.settings)[name];
      return options?.[value] ?? String(value);
    };
    document.body.append(h("section", {}, h("h2", {}, saved.title),
      h("div.lab-report-controls", {}, listed.filter(([name]) => isLive(name)).map(([name, about]) => liveControl(source, name, about))), root,
      h("details", {}, h("summary", {}, "Settings"), Lab.table(["Setting", "Value"], listed.map(([name, about]) => [about.label, written(name, about)])))));
    const stage = new Lab.Stage(root, source);
    stage.draw();
  }
};
