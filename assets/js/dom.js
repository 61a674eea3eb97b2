// Building elements. Children are nodes or text, never markup, so a visitor's text stays text.
window.Lab = { views: {}, tabs: {}, folder: document.currentScript.src.replace(/[^/]*$/, "") };

Lab.fill = (element, attributes, children) => {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return Lab.put(element, children);
};

/** Replace an element's children. Lists are flattened; false and null are skipped. */
Lab.put = (element, ...children) => {
  element.replaceChildren(...children.flat(4).filter((child) => child != null && child !== false));
  return element;
};

/** h("div.one.two", attributes, ...children) */
Lab.h = (selector, attributes, ...children) => {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return Lab.fill(element, attributes, children);
};

Lab.s = (tag, attributes, ...children) =>
  Lab.fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const ICONS = {
  reset: "M3 12a9 9 0 1 0 3-6.700L3 8M3 3v5h5",
  expand: "M8 3H3v5M16 3h5v5M21 16v5h-5M3 16v5h5",
  link: "M10 14l4-4M9 7l2-2a5 5 0 0 1 8 8l-2 2M15 17l-2 2a5 5 0 0 1-8-8l2-2",
  save: "M12 3v12M7 11l5 5 5-5M4 20h16",
  camera: "M3 7h4l2-3h6l2 3h4v13H3zM12 17a4 4 0 1 0 0-8 4 4 0 0 0 0 8",
  theme: "M20 14.500A8.500 8.500 0 1 1 9.500 4a7 7 0 0 0 10.500 10.500",
  up: "M6 14l6-6 6 6",
  down: "M6 10l6 6 6-6",
  close: "M6 6l12 12M18 6L6 18",
};

/** A button with an icon. Its label is shown only if `worded`. */
Lab.tool = (icon, label, onclick, worded = false) =>
  Lab.h("button.lab-tool", { type: "button", title: label, "aria-label": label, onclick },
    Lab.s("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, Lab.s("path", { d: ICONS[icon] })),
    worded && Lab.h("span", {}, label));

Lab.percent = (share, digits = 0) => digits && share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(digits)}%`;
Lab.number = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 3 });
Lab.stat = (value, label, key) =>
  Lab.h("span.lab-stat", { "data-stat": key }, Lab.h("b", {}, typeof value === "number" ? Lab.number(value) : value), ` ${label}`);
Lab.dot = (colour) => Lab.h("i.lab-dot", { style: `background:${colour}` });
Lab.card = (title, ...children) => Lab.h("section.lab-card", {}, title && Lab.h("h4", {}, title), children);

/** `rows` are lists of cells; `attributes(index)` may add listeners to a row. */
Lab.table = (headings, rows, attributes = () => ({})) =>
  Lab.h("div.lab-table", {}, Lab.h("table", {},
    Lab.h("thead", {}, Lab.h("tr", {}, headings.map((heading) => Lab.h("th", {}, heading)))),
    Lab.h("tbody", {}, rows.map((cells, index) => Lab.h("tr", attributes(index), cells.map((cell) => Lab.h("td", {}, cell)))))));

Lab.range = (label, attributes, oninput) =>
  Lab.h("input", { type: "range", "aria-label": label, ...attributes, oninput: (event) => oninput(Number(event.target.value)) });

/** Run `action` once calls have paused. */
Lab.debounce = (action, delay) => {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(() => action(...values), delay);
  };
};

Lab.dialog = (...children) => {
  const dialog = Lab.h("dialog.lab-dialog.lab", { onclose: () => dialog.remove(), onclick: (event) => event.target === dialog && dialog.close() },
    Lab.h("div", {}, Lab.tool("close", "Close", () => dialog.close()), children));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
};

Lab.toast = (text, kind = "note") => {
  const tray = document.querySelector(".lab-toasts") ?? document.body.appendChild(Lab.h("div.lab-toasts.lab"));
  const toast = Lab.h(`div.lab-toast.${kind}`, { role: kind === "error" ? "alert" : "status", onclick: () => toast.remove() }, text);
  tray.append(toast);
  setTimeout(() => toast.remove(), 3000 + 60 * text.length);
};
