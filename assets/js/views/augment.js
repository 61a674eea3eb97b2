// The gallery beside the original.
Lab.views.augment = (stage) => {
  const { h, s, put } = Lab;

  const figure = (tile, tagged) => {
    const shown = new Lab.Figure(tile);
    put(shown.layer(), tile.objects.map(({ box, path, colour }) => [
      path && s("path", { d: path, fill: colour, class: "lab-mask", "fill-opacity": 0.45 }),
      Lab.rect(box, { stroke: colour, class: "lab-box thin" }),
    ]));
    if (tagged) shown.tag(tile.objects.map((object) => ({ ...object, text: object.label })));
    return shown.element;
  };

  const card = (tile, lines) => {
    const caption = () => h("figcaption", {}, lines.map((line) => h("span", {}, line)));
    const enlarge = () => Lab.dialog(h("figure.lab-large", {}, figure(tile, true), caption()));
    return h("figure.lab-tile", { tabindex: 0, title: lines.join("\n"), onclick: enlarge, onkeyup: (event) => event.key === " " && enlarge(),
      style: `--shape:${Math.min(1.8, Math.max(0.8, tile.width / tile.height))}` }, figure(tile), caption());
  };

  return {
    draw({ data, settings }) {
      const { original, gallery } = stage.layout("gallery", (parts) => [(parts.original = h("div.lab-original")), (parts.gallery = h("div.lab-gallery"))]);
      if (!stage.changed("data", data)) return;
      stage.summary(Lab.stat(data.samples.length, "samples", "samples"), h("span", {}, `Seed ${settings.seed}`), stage.hint("Click a sample to enlarge it"));
      put(original, card(data.original, ["Original", `${data.original.width}×${data.original.height}`]));
      const wide = data.samples[0].width > 1.45 * data.samples[0].height;
      gallery.classList.toggle("wide", wide);
      gallery.style.setProperty("--columns", wide ? 3 : 4);
      put(gallery, data.samples.map((sample) => card(sample, sample.drawn.length ? sample.drawn : ["Unchanged"])));
    },
  };
};
