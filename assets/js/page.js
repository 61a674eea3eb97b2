// Starts the page: the tabs' scripts, the top bar, and whatever a link asks for.
Lab.prepare = (tabs, setup) => {
  Object.assign(Lab, setup);
  for (const about of tabs) Lab.tabs[about.name] = new (Lab.kinds[about.name] ?? Lab.Tab)(about);
  Lab.active = tabs[0].name;
};

Lab.open = (name) => {
  Lab.active = name;
  if (Lab.tabs[name].error) Lab.tabs[name].retry();
  else Lab.tabs[name].sync();
};

Lab.start = async (element, props, watch, server, selectTab) => {
  const { h, put } = Lab;
  const status = h("span.lab-status", { role: "status" });
  Lab.describe = async (token) => (await server.describe(token)) ?? { error: "The server cannot be reached." };

  const toggleTheme = () => {
    document.body.classList.toggle("dark");
    document.querySelectorAll(".lab-chart").forEach((chart) => chart.dispatchEvent(new Event("lab-theme")));
  };
  put(element.firstChild, h("div.lab.lab-bar", {}, h("h1", {}, h("img", { src: Lab.logo, alt: "" }), "Vision Lab"),
    h("div.lab-actions", {}, status, Lab.tool("link", "Copy link", Lab.copyLink, true), Lab.tool("save", "Save report", Lab.saveReport, true), Lab.tool("theme", "Light or dark", toggleTheme)),
    h("div.lab-pictures", {}, Lab.picturePicker(Lab))));
  watch("value", () => props.value && Lab.setPicture(JSON.parse(props.value)));

  // Gradio's sliders report a release only for the pointer.
  const release = Lab.debounce((slider) => slider.dispatchEvent(new PointerEvent("pointerup", { bubbles: true })), 400);
  document.addEventListener("keyup", ({ target, key }) => target.type === "range" && key !== "Tab" && release(target));

  let warm = false;
  async function showStatus() {
    const waiting = Object.values(Lab.tabs).some((tab) => tab.asking || (tab.running && !tab.running.done));
    const state = (!warm || waiting || status.dataset.state !== "ready") && (await server.status(0).catch(() => null));
    if (state) {
      status.dataset.state = state.loading.length || state.warming ? "loading" : state.failed.length ? "failed" : "ready";
      status.title = state.failed.join("\n");
      status.textContent = state.loading.length ? `Loading ${state.loading.at(-1)} (${state.ready} of ${state.total} ready)`
        : state.warming ? "Warming up" : state.failed.length ? `${state.device} · a model is missing` : state.device;
      if (!warm && !state.warming) Lab.tabs.style.retry(); // its time estimates are known now
      warm = !state.warming;
    }
    setTimeout(showStatus, status.dataset.state === "failed" ? 5000 : 1000);
  }
  showStatus();

  const query = new URLSearchParams(location.search);
  await Lab.choose(query.get("picture") ?? Lab.examples[0][0]);
  if (!Lab.picture) await Lab.choose(Lab.examples[0][0]);
  if (Object.hasOwn(Lab.tabs, query.get("tab"))) {
    const tab = Lab.tabs[query.get("tab")];
    tab.edit(Lab.linkedSettings(tab, query.get("settings")));
    Lab.open(tab.name);
    selectTab();
  }
};
