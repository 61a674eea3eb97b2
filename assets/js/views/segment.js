// Masks as vector outlines, their comparison with FCN's, the network's layers, and errors against a true mask.
Lab.views.segment = (stage) => {
  const { h, s, put, stat, percent } = Lab;
  const { source } = stage;
  const ERRORS = { Missed: "#3b82f6", Extra: "#ef4444", "Wrong class": "#facc15" };
  const present = (regions) => regions.filter(({ area }) => area > 0);

  /** A figure whose `paint(regions)` draws masks. Opacity is a style of the layer, so a drag redraws nothing. */
  function maskFigure(picture, scored) {
    const figure = new Lab.Figure(picture);
    const layer = figure.layer();
    let shown = [];
    figure.hover((point, event) => {
      const region = point && shown[[...layer.children].indexOf(event.target)];
      return region && [h("b", {}, region.label), scored && region.label !== "drawn" && `Confidence ${percent(region.score)}`, `${percent(region.area, 1)} of the picture`];
    });
    figure.paint = (regions) => {
      const hidden = stage.hidden;
      shown = regions.filter(({ label }) => !hidden.includes(label));
      put(layer, shown.map((region) => {
        const colour = source.settings.colour_by === "class" ? region.colour : region.own_colour;
        return s("path", { d: region.path, fill: colour, stroke: colour, class: "lab-mask" });
      }));
    };
    return figure;
  }

  const legend = (regions) => stage.legend(Lab.byLabel(present(regions)).map((group) =>
    ({ ...group, note: percent(group.members.reduce((sum, { area }) => sum + area, 0), 1) })));
  const repaint = (...more) => stage.changed("masks", source.data, source.settings.hidden, source.settings.colour_by, ...more);
  const nothing = () => h("span", {}, "No objects were found in this picture.");

  function masks({ data, picture }) {
    const parts = stage.layout(`masks-${data.street}`, (parts) => {
      parts.figure = maskFigure(picture, !data.street);
      if (!data.street && !source.saved) {
        parts.redraw = parts.figure.editBoxes(() => JSON.parse(source.settings.boxes), (rows) => source.edit({ boxes: JSON.stringify(rows) }), () => "#fff");
      }
      return [parts.figure.element];
    });
    if (!repaint(source.settings.boxes)) return;
    const count = present(data.regions).length;
    parts.figure.paint(data.regions);
    parts.redraw?.();
    stage.summary(count ? stat(count, data.street ? "classes" : count === 1 ? "object" : "objects", "objects") : nothing(),
      !data.street && stage.hint("Drag a box around anything to cut it out"));
    stage.footer(legend(data.regions));
  }

  function compare({ data, picture }) {
    const parts = stage.layout("compare", (parts) => {
      const names = ["DeconvNet", ...Object.keys(data.others)];
      const notes = ["one pass a proposal", "one pass over the whole picture", "the mean of the two"];
      parts.figures = names.map((_, index) => maskFigure(picture, !index));
      parts.merging = maskFigure(picture, true);
      Object.assign(parts, { current: parts.merging.layer(), caption: h("span") });
      parts.slider = Lab.range("Proposals merged", { min: 0, value: 1 }, () => stage.draw());
      return [h("div.lab-multiples", { style: "--columns:2" },
        names.map((name, index) => h("figure", {}, parts.figures[index].element, h("figcaption", {}, h("b", {}, name), ` ${notes[index]}`))),
        h("figure", {}, parts.merging.element, h("figcaption.lab-stepper", {}, parts.caption, parts.slider)))];
    });
    parts.slider.max = data.regions.length;
    const step = Number(parts.slider.value);
    if (!repaint(step)) return;
    [data.regions, ...Object.values(data.others)].forEach((regions, index) => parts.figures[index].paint(regions));
    const merged = data.regions.slice(0, step);
    // Until every proposal is in, each is shown whole, with the better scored on top.
    parts.merging.paint(step === data.regions.length ? merged : merged.map((region) => ({ ...region, path: region.alone })).reverse());
    put(parts.current, step > 0 && Lab.rect(merged.at(-1).box, { class: "lab-box lit" }));
    put(parts.caption, h("b", {}, "Merging"), ` ${step} of ${data.regions.length}`);
    stage.summary(data.regions.length ? stat(data.regions.length, "proposals", "objects") : nothing(), stage.hint("FCN misses small objects and blurs edges"));
    stage.footer(legend([data.regions, ...Object.values(data.others)].flat().filter((region, _, all) =>
      data.regions.includes(region) || all.find(({ label }) => label === region.label) === region)));
  }

  function inside({ data }) {
    const parts = stage.layout("inside", (parts) => [(parts.layers = h("div.lab-layers"))]);
    if (!stage.changed("data", data)) return;
    const tile = ({ name, shape, src }) => [h("img", { src, alt: name }), h("figcaption", {}, h("b", {}, name), h("span", {}, shape.join("×")))];
    put(parts.layers, data.layers?.map((layer) => h("figure", { onclick: () => Lab.dialog(h("figure.lab-layer", {}, tile(layer))) }, tile(layer))));
    stage.summary(data.layers ? h("span", {}, "Coarse to fine. A switch's colour is the corner of its 2×2 window that held the maximum.") : nothing());
    stage.footer(!data.street && data.regions.map(({ label, colour }, index) =>
      h("button.lab-chip.pick", { "aria-pressed": String(index === data.chosen), onclick: () => source.edit({ chosen: index }) }, Lab.dot(colour), `${label} ${index + 1}`)));
  }

  function score({ data, picture }) {
    const parts = stage.layout("score", (parts) => [(parts.figure = maskFigure(picture, !data.street)).element, (parts.side = h("aside.lab-side"))]);
    if (!repaint()) return;
    const errors = Object.entries(data.errors ?? {});
    parts.figure.paint(data.iou ? [] : data.regions);
    put((parts.errors ??= parts.figure.layer()), errors.map(([name, d]) => s("path", { d, fill: ERRORS[name], stroke: ERRORS[name], class: "lab-mask" })));
    put(parts.side, Lab.card("IoU per class", data.iou ? Lab.table(["Class", "IoU"], data.iou.map(({ label, colour, iou }) => [[Lab.dot(colour), label], percent(iou, 1)]))
      : h("p", {}, "Upload this picture's true mask to see each class's IoU and a map of the errors.")));
    stage.summary(data.iou?.length ? stat(percent(data.iou.reduce((sum, { iou }) => sum + iou, 0) / data.iou.length, 1), "mean IoU", "miou") : h("span", {}, "No true mask yet"));
    stage.footer(errors.map(([name]) => h("span.lab-key", {}, Lab.dot(ERRORS[name]), name)), data.numbering && h("span.lab-hint", {}, `The mask was read by ${data.numbering}`));
  }

  return {
    draw(shown) {
      stage.body.style.setProperty("--opacity", shown.settings.opacity);
      stage.body.style.setProperty("--outline", shown.settings.outlines ? "1.5px" : "0");
      ({ masks, compare, inside, score })[shown.data.view](shown);
    },
  };
};
