// The panel that shows a tab's result, on the page and in a saved report.
// Its source has name, settings, picture, data (the server's last answer), job (the long job's), and edit().
// A view, Lab.views[name](stage), returns draw(), which is called whenever any of those changes.
(() => {
  const { h, put } = Lab;

  Lab.Stage = class {
    constructor(root, source, tools = []) {
      this.source = source;
      this.head = h("div.lab-summary", { "aria-live": "polite" });
      this.progress = h("div.lab-progress", { hidden: "" });
      this.alert = h("div.lab-alert", { role: "alert", hidden: "" });
      this.body = h("div.lab-body");
      this.foot = h("div.lab-foot");
      const expand = () => (document.fullscreenElement ? document.exitFullscreen() : this.element.requestFullscreen());
      this.element = h("div.lab-stage.lab", { "data-stage": source.name },
        h("div.lab-head", {}, this.head, tools, Lab.tool("expand", "Full screen", expand)), this.progress, this.alert, (this.labels = h("div")), this.body, this.foot);
      put(root, this.element);
      this.view = Lab.views[source.name](this);
    }

    draw() {
      const { picture, data, running } = this.source;
      const error = this.source.refusal ?? this.source.error;
      if (data?.labels !== this.understood) put(this.labels, (this.understood = data?.labels) && Lab.understood(this.source, data.labels));
      this.alert.hidden = !error;
      if (error !== this.error) put(this.alert, error, h("button.lab-action", { onclick: () => this.source.retry() }, this.source.refusal ? "Dismiss" : "Try again"));
      this.error = error;
      this.showProgress(running);
      if (picture && data) return this.view.draw(this.source);
      this.summary(!error && "Working…");
      this.footer();
      if (picture) this.layout("waiting", () => [new Lab.Figure(picture).element]);
    }

    showProgress(running) {
      this.progress.hidden = !running;
      if (!running) return;
      const { done = 0, seconds, doing, started } = running;
      const left = done > 0.04 && `about ${Math.max(1, Math.round((seconds * (1 - done)) / done))} s left`;
      put(this.progress, h("i", { style: `width:${100 * done}%` }),
        h("span", {}, started ? [doing, left].filter(Boolean).join(" · ") || "Starting" : "Waiting in line"));
    }

    /** Keep the body while `key` and the picture stay the same. `build(parts)` fills `parts` and returns its children. */
    layout(key, build) {
      if (this.key !== key || this.shown !== this.source.picture) {
        [this.key, this.shown, this.parts, this.seen] = [key, this.source.picture, {}, {}];
        this.body.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
        this.body.dataset.layout = key;
        put(this.body, build(this.parts));
      }
      return this.parts;
    }

    /** Whether any of these values differs from the last call with this name, in this layout. */
    changed(name, ...values) {
      const before = this.seen[name];
      this.seen[name] = values;
      return !before || values.some((value, index) => value !== before[index]);
    }

    summary(...children) {
      put(this.head, children);
    }

    footer(...children) {
      const focused = [...this.foot.children].indexOf(document.activeElement);
      put(this.foot, children).children[focused]?.focus();
    }

    hint(text) {
      return this.source.saved ? null : h("span.lab-hint", {}, text);
    }

    get hidden() {
      return JSON.parse(this.source.settings.hidden ?? "[]");
    }

    /** Chips that switch classes off and on, from {label, colour, note} entries. */
    legend(entries) {
      const hidden = this.hidden;
      const toggle = (label) => hidden.includes(label) ? hidden.filter((other) => other !== label) : [...hidden, label];
      return entries.map(({ label, colour, note }) =>
        h("button.lab-chip", { "aria-pressed": String(!hidden.includes(label)), title: "Show or hide this class",
          onclick: () => this.source.edit({ hidden: JSON.stringify(toggle(label)) }) }, Lab.dot(colour), label, h("small", {}, note)));
    }
  };

  Lab.byLabel = (items) => {
    const groups = new Map();
    for (const item of items) (groups.get(item.label) ?? groups.set(item.label, []).get(item.label)).push(item);
    return [...groups].map(([label, members]) => ({ label, members, colour: members[0].colour }));
  };
})();
