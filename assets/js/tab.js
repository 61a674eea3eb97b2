// One tab's settings and its exchanges with the server. components/tab.py is the other half.
(() => {
  const UNCHANGED = { __type__: "update" };
  const TYPING_PAUSE = 400;
  const newId = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");

  Lab.Tab = class {
    constructor({ name, title, settings: about }) {
      Object.assign(this, { name, title, about, seconds: 0, ranWith: {}, edited: new Set(), rules: document.head.appendChild(Lab.h("style")) });
      this.settings = this.defaults(() => true);
      this.settled = { ...this.settings }; // less any text that is still being typed
      this.afterTyping = Lab.debounce((typed) => this.commit(typed), TYPING_PAUSE);
      this.showConditionalControls();
    }

    get picture() {
      return Lab.picture;
    }

    defaults(wanted) {
      return Object.fromEntries(Object.entries(this.about).filter(([, about]) => wanted(about)).map(([name, about]) => [name, about.default]));
    }

    mount(element, props, watch, server, fire) {
      Object.assign(this, { server, fire });
      this.stage = new Lab.Stage(element.firstChild, this, Lab.tool("reset", "Reset", () => this.reset(), true));
      this.listen(props, watch);
      this.edit({});
    }

    listen(props, watch) {
      watch("value", () => props.value && this.receive(JSON.parse(props.value)));
    }

    // Settings

    /** From one of Gradio's widgets. */
    changed(name, value) {
      const { typed, mode, low, high } = this.about[name];
      if (value === this.settings[name] || (low !== undefined && (value === null || (mode === "live" && !(value >= low && value <= high))))) return;
      this.settings[name] = value;
      if (!typed || mode === "live") this.commit(name);
      else if (mode === "server") this.afterTyping(name);
    }

    commit(name) {
      this.settled[name] = this.settings[name];
      this.sync();
    }

    /** From a script. Gradio's widgets follow. */
    edit(changes) {
      for (const [name, value] of Object.entries(changes)) {
        if (!Object.hasOwn(this.about, name)) continue;
        if (!this.about[name].bare && value !== this.settings[name]) this.edited.add(name);
        this.settings[name] = this.settled[name] = value;
      }
      if (this.edited.size) this.fire?.edit();
      this.sync();
    }

    /** For the widgets, in their order. */
    values() {
      const values = Object.keys(this.about).filter((name) => !this.about[name].bare).map((name) => (this.edited.has(name) ? this.settings[name] : UNCHANGED));
      this.edited.clear();
      return values;
    }

    reseed() {
      this.edit({ seed: Math.floor(Math.random() * 100000) });
    }

    reset() {
      this.forgetJob();
      this.error = null;
      this.edit(this.defaults(() => true));
      if (!this.asking) this.retry();
    }

    newPicture() {
      if (this.usesPicture) [this.data, this.error] = [];
      this.edit(this.defaults((about) => about.per_picture));
    }

    get usesPicture() {
      return true;
    }

    sync() {
      this.showConditionalControls();
      this.onsync?.();
      if (!this.stage) return;
      this.refresh();
      this.stage.element.classList.toggle("busy", Boolean(this.asking));
      this.stage.element.setAttribute("aria-busy", Boolean(this.asking || this.running));
      document.getElementById(`tab-${this.name}`)?.classList.toggle("running", Boolean(this.running));
      this.stage.draw();
    }

    showConditionalControls() {
      const rules = Object.entries(this.about).filter(([, { options }]) => options).map(([name]) =>
        `#tab-${this.name} .when-${name}:not(.if-${name}-${CSS.escape(this.settings[name])}) { display: none !important }`).join("\n");
      if (rules !== this.rules.textContent) this.rules.textContent = rules;
    }

    // Questions. One is out at a time, and the next carries the settings as they are by then.

    ask(more = {}) {
      return JSON.stringify({ ...this.settled, picture: Lab.picture?.token, serial: newId(), ...more });
    }

    refresh() {
      const asked = Object.keys(this.about).filter((name) => this.about[name].mode === "server" || (this.about[name].mode === "manual" && this.about[name].typed));
      const key = JSON.stringify([this.usesPicture && Lab.picture?.token, asked.map((name) => this.settled[name])]);
      if (Lab.active !== this.name || !Lab.picture || this.asking || key === this.key) return;
      this.key = key;
      this.asking = { serial: newId(), picture: Lab.picture };
      this.question = this.ask({ serial: this.asking.serial });
      this.fire.refresh();
    }

    retry() {
      this.key = this.refusal = null;
      this.sync();
    }

    unanswered() {
      this.receive({ serial: this.asking?.serial, error: "The server did not answer: its queue is full, or it cannot be reached. Try again in a moment." });
    }

    export() {
      Lab.toast("Preparing the download…");
      return this.ask();
    }

    receive(message) {
      if (message.run) return this.receiveJob(message);
      if (this.asking && message.serial === this.asking.serial) {
        if (this.asking.picture === Lab.picture || !this.usesPicture) [this.data, this.error] = [message.data ?? this.data, message.error];
        this.asking = null;
        this.sync();
      } else if (message.error) {
        this.refusal = message.error;
        this.sync();
      } else if (message.download) Lab.download(message.download);
      else if (message.edit) {
        this.refusal = null;
        this.edit(message.edit);
        if (message.edit.start) this.start();
      }
    }

    tell(notes = []) {
      if (notes.length) Lab.toast(notes.slice(0, 5).join(" ") + (notes.length > 5 ? ` And ${notes.length - 5} more.` : ""));
    }

    // The long job

    start(more = {}) {
      this.stop();
      this.running = { id: newId(), settings: { ...this.settled } };
      this.order = this.ask({ run: this.running.id, ...more });
      this.error = null;
      this.fire.run();
      this.sync();
    }

    /** A job that has begun ends after its current step, and what it has made is kept. */
    stop() {
      if (!this.running) return;
      this.server.stop(this.running.id);
      if (!this.running.started) this.unstarted();
    }

    unstarted() {
      this.running = null;
      this.sync();
    }

    forgetJob() {
      this.stop();
      this.running = this.job = null;
    }

    receiveJob({ run, job, seconds, error, ended }) {
      if (run !== this.running?.id) return;
      Object.assign(this.running, { started: true, seconds, done: job?.done, doing: job?.doing });
      if (job) this.keep(job, seconds);
      if (!ended) return this.sync();
      [this.running, this.error] = [null, error];
      if (job?.download) {
        this.tell(job.notes);
        Lab.download(job.download);
      }
      this.edit(job?.edit ?? {});
    }

    keep(job, seconds) {
      Object.assign(this, { job, seconds, ranWith: this.running.settings });
    }

    saveJob(name) {
      if (!this.job) return Lab.toast("There is nothing to save yet; press Train.", "error");
      Lab.download(URL.createObjectURL(new Blob([JSON.stringify({ version: 1, settings: this.ranWith, ...this.job })])), name);
    }

    /** Drop the job's result whenever one of these settings changes, since it was made from them. */
    jobDependsOn(names, cleared = {}) {
      const inputs = JSON.stringify(names.map((name) => this.settings[name]));
      if (this.inputs !== undefined && inputs !== this.inputs) {
        this.inputs = inputs;
        this.forgetJob();
        for (const target of [this.settings, this.settled]) Object.assign(target, cleared);
      }
      this.inputs = inputs;
    }
  };
})();
