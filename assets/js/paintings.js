// Thumbnails that choose a painting for one of the Style tab's settings.
Lab.paintingPicker = (element, setting) => {
  const { h, paintings } = Lab;
  const tab = Lab.tabs.style;
  const optional = !tab.about[setting].default; // then a second click takes the painting out again
  const buttons = paintings.map(([name, title, src]) => h("button.lab-thumb", { title, "aria-label": title,
    onclick: () => tab.edit({ [setting]: optional && tab.settings[setting] === name ? "" : name }) }, h("img", { src, alt: "" })));
  const remove = h("button.lab-action", { onclick: () => tab.edit({ [setting]: "" }) }, "No second painting");
  const redraw = () => {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", paintings[index][0] === tab.settings[setting]));
    remove.hidden = !optional || !tab.settings[setting];
  };
  Lab.put(element.firstChild, h("div.lab.lab-picker", {}, buttons, remove));
  tab.pickers.push(redraw);
  redraw();
};
