// Handing a result to someone: a link to these settings, or a report in one file.
(() => {
  const { h } = Lab;

  Lab.download = (href, name = "") => h("a", { href, download: name }).click();

  /** Over plain HTTP there is no clipboard, so the text is shown for copying. */
  Lab.copy = async (text, said) => {
    try {
      await navigator.clipboard.writeText(text);
      Lab.toast(said);
    } catch {
      const field = h("textarea", { readonly: "", rows: 4, "aria-label": "Text to copy" }, text);
      Lab.dialog(h("p", {}, "Copy this:"), field);
      field.select();
    }
  };

  const isUpload = (tab, name) => tab.about[name].upload && tab.settings[name] && !Lab.paintings.some(([known]) => known === tab.settings[name]);

  function link(tab, withUploads) {
    const withPicture = withUploads || !Lab.uploaded;
    const changed = Object.entries(tab.settings).filter(([name, value]) => {
      const about = tab.about[name];
      return value !== about.default && !about.private && (withPicture || !about.per_picture) && (withUploads || !isUpload(tab, name));
    });
    const query = new URLSearchParams({ tab: tab.name });
    if (withPicture) query.set("picture", Lab.picture.token);
    if (changed.length) query.set("settings", JSON.stringify(Object.fromEntries(changed)));
    return `${location.origin}${location.pathname}?${query}`;
  }

  Lab.copyLink = () => {
    const tab = Lab.tabs[Lab.active];
    const copy = (withUploads) => Lab.copy(link(tab, withUploads), "Copied a link to this tab and its settings.");
    if (!Lab.uploaded && !Object.keys(tab.about).some((name) => isUpload(tab, name))) return copy(false);
    const choice = (label, withUploads) => h(`button.lab-action${withUploads ? "" : ".primary"}`, { onclick: () => { dialog.close(); copy(withUploads); } }, label);
    const dialog = Lab.dialog(h("h3", {}, "Include your upload?"), h("p", {}, "Anyone with that link can see it, until it expires or the server restarts."),
      h("div.lab-buttons", {}, choice("Settings only", false), choice("Include my picture", true)));
  };

  /** The settings in a link, less any that are not of their kind or in their range. */
  Lab.linkedSettings = (tab, text) => {
    const fits = (value, about) => !about.private && (about.default === null || typeof value === typeof about.default)
      && (!about.options || Object.hasOwn(about.options, value)) && (about.low === undefined || (value >= about.low && value <= about.high));
    try {
      return Object.fromEntries(Object.entries(JSON.parse(text ?? "{}")).filter(([name, value]) => Object.hasOwn(tab.about, name) && fits(value, tab.about[name])));
    } catch {
      Lab.toast("The link's settings are damaged, so the defaults are shown.", "error");
      return {};
    }
  };

  const PRIVATE_KEYS = ["token", "result", "edit", "download"]; // with these, a reader could reach the originals on the server

  Lab.saveReport = async () => {
    const tabs = Object.values(Lab.tabs).filter((tab) => tab.data && (tab.name !== "style" || tab.job?.image)).map((tab) => {
      const { name, title, about, seconds, paintings } = tab;
      const shared = (values) => Object.fromEntries(Object.entries(values).filter(([key]) => !about[key].private).map(([key, value]) => [key, isUpload(tab, key) ? "an upload" : value]));
      const inUse = Object.keys(about).filter((key) => Object.entries(about[key].when ?? {}).every(([other, values]) => [values].flat().includes(tab.settings[other])));
      const strip = (record) => record && JSON.parse(JSON.stringify(record, (key, value) => (PRIVATE_KEYS.includes(key) ? undefined : value)));
      return { name, title, about, seconds, inUse, settings: shared(tab.settings), ranWith: shared(tab.ranWith), ...strip({ data: tab.data, job: tab.job, paintings }) };
    });
    const report = { version: 1, date: new Date().toISOString().slice(0, 10), picture: { ...Lab.picture, token: undefined }, tabs };
    const [css, ...scripts] = await Promise.all(["stage.css", "plotly.min.js", "drawing.js"].map(async (name) => (await fetch(Lab.folder + name)).text()));
    scripts.push(`Lab.showReport(${JSON.stringify(report).replaceAll("<", "\\u003c")})`);
    const page = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">`
      + `<title>Vision Lab report</title><link rel="icon" href="data:,"><style>${css}</style><body class="lab lab-report">`
      + scripts.map((script) => `<script>${script.replace(/<\/(?=script)/gi, "<\\/")}</script>`).join("");
    Lab.download(URL.createObjectURL(new Blob([page], { type: "text/html" })), "vision-lab-report.html");
    Lab.toast(`Saved a report of ${tabs.map(({ title }) => title).join(", ")}.`);
  };
})();
