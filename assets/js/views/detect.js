// Detections. The server sent each candidate's fate at every IoU step, so the sliders only look it up.
Lab.views.detect = (stage) => {
  const { h, s, put, stat, percent } = Lab;
  const STEPS = 100;
  const name = ({ label, start }) => `${label} ${percent(start / 1e4)}`;
  const fateAt = (candidate, step) => candidate.fates.findLast(([from]) => from <= step);

  /** The candidates that pass the score threshold, each with what NMS left of its score, in ten-thousandths. */
  function judge(candidates, settings, step = Math.round(settings.iou * STEPS)) {
    const least = Math.round(settings.score * STEPS) * 100;
    return candidates.flatMap((candidate, index) => {
      if (candidate.start < least) return [];
      const [, left, rival, overlap] = fateAt(candidate, step);
      return { ...candidate, index, left, rival, overlap: overlap / 1e3, kept: left >= least };
    });
  }

  function explain(parts, box) {
    const { candidates } = stage.source.data;
    const measure = stage.source.data.method === "diou" ? "DIoU" : "IoU";
    if (!box) return void put(parts.lit);
    const victims = parts.shown.filter((other) => !other.kept && other.rival === box.index);
    const rival = candidates[box.rival];
    put(parts.lit, box.origin && origin(parts.figure, box), Lab.rects(victims.map((other) => other.box), { stroke: "#ff4d4d", class: "lab-box dashed" }),
      rival && Lab.rect(rival.box, { stroke: "#4ade80", class: "lab-box" }), Lab.rect(box.box, { class: "lab-box lit" }));
    return [
      h("b", {}, `${name(box)}: ${box.kept ? "kept" : "suppressed"}`),
      rival && `${box.left ? `Cut to ${percent(box.left / 1e4)}, most` : "Removed"} by ${name(rival)} at ${measure} ${box.overlap.toFixed(2)}`,
      box.kept && (victims.length ? `It removed ${victims.length}:` : "It removed none"),
      ...victims.slice(0, 6).map((other) => `· ${name(other)} at ${measure} ${other.overlap.toFixed(2)}`),
      victims.length > 6 && `· and ${victims.length - 6} more`,
      box.origin && `Anchor in cell (${box.origin.cell.join(", ")}) of the ${box.origin.map}×${box.origin.map} map`,
      box.origin && `Offsets ${box.origin.offsets.join(", ")}`,
    ];
  }

  /** The SSD's feature map, the cell, its anchor, and the move from anchor to box. */
  function origin(figure, { box, origin: { map, cell: [column, row], anchor } }) {
    const lines = Array.from({ length: map }, (_, index) => [[index / map, 0, (index + 1) / map, 1], [0, index / map, 1, (index + 1) / map]]).flat();
    const moves = [[0, 1], [2, 1], [0, 3], [2, 3]].map(([x, y]) => `M${anchor[x]} ${anchor[y]}L${box[x]} ${box[y]}`);
    return [Lab.rects(lines.map((line) => figure.pixels(line)), { class: "lab-grid" }),
      Lab.rect(figure.pixels([column / map, row / map, (column + 1) / map, (row + 1) / map]), { fill: "#22d3ee99" }),
      Lab.rect(anchor, { stroke: "#22d3ee", class: "lab-box" }), s("path", { d: moves.join(""), stroke: "#22d3ee", class: "lab-box thin" })];
  }

  // The table and the curve follow a moment later, so that a drag paints only the overlay.
  const drawSide = Lab.debounce((parts, { data, settings }, hidden) => {
    const kept = parts.shown.filter((box) => box.kept).sort((a, b) => b.left - a.left);
    put(parts.list, Lab.table(["Class", "Score", "Size"], kept.map(({ label, colour, left, box }) =>
      [[Lab.dot(colour), label], percent(left / 1e4), `${Math.round(box[2] - box[0])}×${Math.round(box[3] - box[1])}`]),
    (index) => {
      const light = () => put(parts.about, explain(parts, kept[index]).filter(Boolean).map((line) => h("div", {}, line)));
      const clear = () => { explain(parts); put(parts.about); };
      return { tabindex: 0, title: `Corners ${kept[index].box.map(Math.round).join(", ")}`, onpointerenter: light, onfocus: light, onpointerleave: clear, onblur: clear };
    }));
    const least = Math.round(settings.score * STEPS) * 100;
    const visible = data.candidates.filter(({ label, start }) => start >= least && !hidden.includes(label));
    const steps = Array.from({ length: STEPS + 1 }, (_, step) => step);
    parts.chart.draw([
      { x: steps.map((step) => step / STEPS), y: steps.map((step) => visible.filter((box) => fateAt(box, step)[1] >= least).length),
        line: { shape: "hv" }, fill: "tozeroy", hovertemplate: "%{y} kept at %{x}<extra></extra>" },
      { x: [settings.iou], y: [kept.length], mode: "markers", marker: { size: 9 }, hoverinfo: "skip" },
    ], { showlegend: false, xaxis: { range: [0, 1.02] }, yaxis: { rangemode: "tozero" } });
  }, 120);

  function build(parts, picture) {
    const figure = (parts.figure = new Lab.Figure(picture));
    Object.assign(parts, { boxes: figure.layer(), lit: figure.layer(), list: h("div.lab-grow"), chart: new Lab.Chart(), about: h("div.lab-tip.docked") });
    figure.element.append(parts.about);
    figure.hover((point) => {
      if (!point) return explain(parts);
      // Inside a kept box, a suppressed one is picked only on its very edge.
      const near = (box) => box.box.some((value, index) => Math.abs(value - point[index % 2]) * figure.scale < 3);
      const kept = figure.hit(point, parts.shown.filter((box) => box.kept));
      const ghost = stage.source.settings.ghosts && figure.hit(point, parts.shown.filter((box) => !box.kept));
      return explain(parts, ghost && (!kept || (near(ghost) && !near(kept))) ? ghost : kept);
    });
    return [figure.element, h("aside.lab-side", {}, Lab.card("Detections", parts.list), Lab.card("Boxes kept, by IoU threshold", parts.chart.element))];
  }

  const drawKept = (figure, kept) => {
    figure.tag(kept.map((box) => ({ ...box, text: `${box.label} ${percent(box.left / 1e4)}` })));
    return kept.map(({ box, colour }) => Lab.rect(box, { stroke: colour, class: "lab-box kept" }));
  };

  function drawCamera({ video, boxes, rate }) {
    const parts = stage.layout("camera", (parts) => {
      parts.figure = new Lab.Figure({ width: video.videoWidth, height: video.videoHeight });
      parts.figure.image.replaceWith(video);
      parts.boxes = parts.figure.layer();
      video.play();
      return [parts.figure.element];
    });
    put(parts.boxes, drawKept(parts.figure, boxes.map((box) => ({ ...box, left: box.score * 1e4 }))));
    stage.summary(h("span.lab-badge", {}, "Live"), stat(boxes.length, "found"), stat(rate.toFixed(1), "frames a second", "rate"));
    stage.footer();
  }

  return {
    draw(source) {
      if (source.camera) return drawCamera(source.camera);
      const { data, settings, picture } = source;
      const parts = stage.layout("boxes", (parts) => build(parts, picture));
      const hidden = stage.hidden;
      const judged = judge(data.candidates, settings);
      const shown = (parts.shown = judged.filter(({ label }) => !hidden.includes(label)));
      const kept = shown.filter((box) => box.kept);
      put(parts.lit);
      put(parts.boxes,
        settings.ghosts && Lab.byLabel(shown.filter((box) => !box.kept)).map(({ members, colour }) => Lab.rects(members.map(({ box }) => box), { stroke: colour, class: "lab-box ghost" })),
        drawKept(parts.figure, kept));
      stage.summary(stat(data.candidates.length, "candidates", "candidates"), "→", stat(shown.length, "before NMS", "before"), "→", stat(kept.length, "kept", "kept"),
        stage.hint(kept.length ? "Hover or tap a box" : "Nothing scores that high: lower the score threshold"));
      stage.footer(stage.legend(Lab.byLabel(judged.filter((box) => box.kept)).map((group) => ({ ...group, note: group.members.length }))));
      drawSide(parts, { data, settings }, hidden);
    },
  };
};
