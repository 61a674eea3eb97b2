// Anchors at a pixel, on multiscale maps, against true boxes, and fitted to data.
Lab.views.anchors = (stage) => {
  const { h, s, put, stat, number } = Lab;
  const { source } = stage;
  const scaled = (figure, box) => figure.pixels(box).map(Math.round);
  const gridLines = ({ picture: { width, height } }, { columns, rows }) => s("path", { class: "lab-grid", d: [
    ...Array.from({ length: Math.min(columns, 200) + 1 }, (_, index) => `M${(index * width) / Math.min(columns, 200)} 0V${height}`),
    ...Array.from({ length: Math.min(rows, 200) + 1 }, (_, index) => `M0 ${(index * height) / Math.min(rows, 200)}H${width}`),
  ].join("") });
  const mapName = (level) => `${level.columns}×${level.rows}`;

  function pixel({ data, picture }) {
    const parts = stage.layout("pixel", (parts) => {
      const figure = (parts.figure = new Lab.Figure(picture, 0.84));
      const choose = ([x, y]) => source.edit({ x: Math.max(0, Math.min(picture.width - 1, Math.floor(x))), y: Math.max(0, Math.min(picture.height - 1, Math.floor(y))) });
      const nudge = (event) => {
        const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
        if (!step) return;
        event.preventDefault();
        choose(source.data.point.map((value, index) => value + step[index] * Math.ceil(picture.width / 50)));
      };
      Lab.fill(figure.frame, { tabindex: 0, "aria-label": "Choose a pixel by clicking, or with the arrow keys", onkeydown: nudge,
        onclick: (event) => choose(figure.point(event)) }, [...figure.frame.children]).classList.add("pickable");
      parts.layer = figure.layer();
      return [figure.element, (parts.side = h("aside.lab-side"))];
    });
    const anchors = data.anchors.map((anchor) => ({ ...anchor, box: parts.figure.pixels(anchor.box), text: `s ${number(anchor.size)} · r ${number(anchor.ratio)}` }));
    const [x, y] = data.point;
    put(parts.layer, anchors.map(({ box, colour }) => Lab.rect(box, { stroke: colour, class: "lab-box" })),
      s("path", { d: `M${x} ${y}h0`, class: "lab-point" }));
    parts.figure.tag(anchors);
    put(parts.side, Lab.card(`Pixel (${x}, ${y})`, Lab.table(["Size", "Ratio", "Pixels"], anchors.map(({ size, ratio, colour, box }) =>
      [[Lab.dot(colour), number(size)], number(ratio), `${Math.round(box[2] - box[0])}×${Math.round(box[3] - box[1])}`]))));
    stage.summary(stat(data.count, "anchors in all", "count"), stat(anchors.length, "at each pixel", "each"), stage.hint("Click any pixel"));
    stage.footer();
  }

  function levels({ data, picture }) {
    const parts = stage.layout("levels", (parts) => [(parts.maps = h("div.lab-multiples"))]);
    if (!stage.changed("data", data)) return;
    parts.maps.style.setProperty("--columns", data.levels.length > 4 ? 3 : Math.min(2, data.levels.length));
    put(parts.maps, data.levels.map((level) => {
      const figure = new Lab.Figure(picture, 0.86);
      const boxesAt = (column, row) => level.first_cell.map((box) =>
        figure.pixels(box.map((value, index) => value + (index % 2 ? row / level.rows : column / level.columns))));
      const all = level.count > 200 ? [] : Array.from({ length: level.columns * level.rows }, (_, cell) => boxesAt(cell % level.columns, Math.floor(cell / level.columns))).flat();
      put(figure.layer(), gridLines(figure, level), Lab.rects(all, { stroke: level.colour, class: "lab-box thin" }));
      const layer = figure.layer();
      const light = (point) => {
        const [column, row] = [level.columns, level.rows].map((cells, index) =>
          Math.min(cells - 1, Math.floor(cells * (point ? point[index] / (index ? picture.height : picture.width) : 0.5))));
        put(layer, Lab.rects(boxesAt(column, row), { stroke: all.length ? "#fff" : level.colour, class: "lab-box" }));
        return point && [`Cell (${column}, ${row})`];
      };
      light();
      figure.hover(light);
      return h("figure", {}, figure.element, h("figcaption", {}, Lab.dot(level.colour), h("b", {}, mapName(level)), ` size ${number(level.sizes[0])} · ${number(level.count)} anchors`));
    }));
    stage.summary(stat(data.count, "anchors", "count"), stat(data.levels.length, "feature maps"), stage.hint("Hover a cell to see its anchors"));
    stage.footer();
  }

  function label({ data, picture, settings }) {
    const rows = () => JSON.parse(source.settings.boxes) ?? source.data.truth.map(({ box, label }) => [...box, label]);
    const parts = stage.layout("label", (parts) => {
      const figure = (parts.figure = new Lab.Figure(picture));
      Object.assign(parts, { heat: figure.layer(), anchors: figure.layer(), lit: figure.layer(), level: 0 });
      const colour = (row) => source.data.truth.find(({ label }) => label === (row[4] ?? "drawn"))?.colour ?? "#fff";
      parts.redraw = figure.editBoxes(rows, (list) => source.edit({ boxes: JSON.stringify(list) }), colour);
      figure.hover((point) => {
        const anchor = point && figure.hit(point, parts.positive);
        put(parts.lit, anchor && Lab.rect(anchor.box, { class: "lab-box lit" }));
        return anchor && [h("b", {}, `${anchor.forced ? "Forced match" : "Positive"}: ${source.data.truth[anchor.truth].label}`),
          `IoU ${anchor.iou.toFixed(3)}, on the ${mapName(source.data.levels[anchor.level])} map`, `Offsets ${anchor.offsets.map((value) => value.toFixed(2)).join(", ")}`];
      });
      return [figure.element, (parts.side = h("aside.lab-side"))];
    });
    const { figure } = parts;
    if (stage.changed("data", data)) {
      parts.matches = data.matches.map(([level, truth, forced, iou, ...rest]) => ({ level, truth, forced, iou, box: scaled(figure, rest.slice(0, 4)), offsets: rest.slice(4) }));
    }
    const positive = (parts.positive = parts.matches.filter(({ forced, iou }) => forced || iou >= settings.threshold));
    const forced = positive.filter((anchor) => anchor.forced);
    put(parts.anchors, Lab.rects(positive.filter((anchor) => !anchor.forced).map(({ box }) => box), { stroke: "#4ade80", class: `lab-box thin ${positive.length > 150 ? "crowded" : ""}` }),
      Lab.rects(forced.map(({ box }) => box), { stroke: "#f0f", class: "lab-box dashed" }));
    parts.redraw();
    const chosen = Math.min(parts.level, data.levels.length - 1);
    if (stage.changed("heat", data, settings.heat, chosen)) {
      const { columns, rows: lines } = data.levels[chosen];
      put(parts.heat, settings.heat && data.heat[chosen]?.map((iou, cell) => {
        const [column, row] = [cell % columns, Math.floor(cell / columns)];
        return Lab.rect(figure.pixels([column / columns, row / lines, (column + 1) / columns, (row + 1) / lines]), { fill: `hsl(${260 + 160 * iou} 95% ${12 + 60 * iou}% / 0.72)` });
      }));
    }
    const pick = (level) => () => { parts.level = level; source.edit({ heat: true }); };
    const best = positive.toSorted((a, b) => b.forced - a.forced || b.iou - a.iou).slice(0, 40);
    put(parts.side,
      Lab.card("Positives per level", Lab.table(["Map", "Anchors", "Positive"],
        data.levels.map((level, index) => [mapName(level), number(level.count), number(positive.filter((anchor) => anchor.level === index).length)]),
        (index) => ({ onclick: pick(index), title: "Show this level's heat map", "aria-selected": String(settings.heat && index === chosen) }))),
      Lab.card("Best matches", Lab.table(["IoU", "Offsets"], best.map(({ iou, offsets, forced }) =>
        [[Lab.dot(forced ? "#f0f" : "#4ade80"), iou.toFixed(2)], offsets.map((value) => value.toFixed(1)).join("  ")]),
      (index) => ({ onpointerenter: () => put(parts.lit, Lab.rect(best[index].box, { class: "lab-box lit" })) }))));
    stage.summary(stat(positive.length, "positive", "positive"), stat(forced.length, "of them forced", "forced"), stat(data.count - positive.length, "background"));
    stage.footer(h("span.lab-key", {}, Lab.dot("#4ade80"), "Positive"), h("span.lab-key", {}, Lab.dot("#f0f"), "Forced match"),
      stage.hint("Drag to draw a true box, and drag its name to move it"));
  }

  function fit({ data }) {
    const parts = stage.layout("fit", (parts) => [(parts.chart = new Lab.Chart()).element, (parts.side = h("aside.lab-side"))]);
    if (!stage.changed("data", data)) return;
    const scatter = (name, points, marker) => ({ name, x: points.map(([x]) => x), y: points.map(([, y]) => y), mode: "markers", marker });
    parts.chart.draw([
      scatter("Boxes", data.boxes, { size: data.count > 200 ? 4 : 9, opacity: 0.45 }),
      scatter("Your anchors", data.before.shapes, { size: 13, symbol: "square-open", line: { width: 2 } }),
      scatter("Fitted anchors", data.after.shapes, { size: 15, symbol: "star" }),
    ], { xaxis: { title: "Width", type: "log" }, yaxis: { title: "Height", type: "log" } });
    const { sizes, ratios } = data.after;
    put(parts.side,
      Lab.card("Fitted anchors", Lab.table(["", "Yours", "Fitted"], [
        ["Covered", ...[data.before, data.after].map(({ coverage }) => Lab.percent(coverage, 1))],
        ["Mean IoU", ...[data.before, data.after].map(({ mean_iou }) => mean_iou.toFixed(2))]]),
      h("p", {}, h("small", {}, "Sizes"), sizes), h("p", {}, h("small", {}, "Ratios"), ratios),
      !source.saved && h("div.lab-buttons", {}, h("button.lab-action.primary", { onclick: () => source.edit({ sizes, ratios }) }, "Apply"),
        h("button.lab-action", { onclick: () => Lab.copy(`sizes = [${sizes}]\nratios = [${ratios}]`, "Copied the sizes and ratios.") }, "Copy"))));
    stage.summary(stat(data.count, data.uploaded ? `boxes in ${number(data.pictures)} pictures` : "boxes in this picture", "boxes"),
      stat(`${Lab.percent(data.before.coverage)} → ${Lab.percent(data.after.coverage)}`, "covered at IoU 0.5", "coverage"));
    stage.footer(!data.uploaded && stage.hint("Upload a data set's labels to fit anchors to it"));
  }

  return { draw: (shown) => ({ pixel, levels, label, fit })[shown.data.view](shown) };
};
