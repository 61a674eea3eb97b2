// The stylised picture over the photo, with a before/after slider, the losses and the strip of strengths.
Lab.views.style = (stage) => {
  const { h, put } = Lab;
  const { source } = stage;
  const SHAPING = ["content_weight", "style_weight", "quality", "stroke", "smoothness", "blend", "size", "network", "seed"];

  function build(parts) {
    const figure = new Lab.Figure(source.picture);
    const slide = (value) => figure.frame.style.setProperty("--split", `${value}%`);
    Object.assign(parts, { figure, after: h("img.lab-after", { alt: "The stylised picture" }), painting: h("div.lab-paintings"), chart: new Lab.Chart(), strip: h("div.lab-strip") });
    parts.wipe = h("div.lab-wipe", {}, Lab.range("Before and after", { min: 0, max: 100, step: 0.1, value: 12 }, slide), h("i"));
    parts.call = h("button.lab-action.primary.lab-call", { onclick: () => source.start() }, "Paint this photo");
    figure.frame.append(parts.after, parts.wipe, parts.call);
    slide(12);
    parts.losses = Lab.card("Losses", parts.chart.element);
    return [h("div.lab-column", {}, figure.element, parts.strip), h("aside.lab-side", {}, Lab.card("Painting", parts.painting), parts.losses)];
  }

  function drawLosses(parts, losses = []) {
    parts.losses.hidden = !losses.length;
    if (!losses.length) return;
    parts.chart.draw(["Content", "Style", "Variation"].map((name, term) => ({ name, y: losses.map((row) => row[term]), line: { width: 1.5 } })),
      { xaxis: { title: "Step" }, yaxis: { type: "log", dtick: 1 }, legend: { orientation: "h", y: 1, yanchor: "bottom", itemwidth: 30, font: { size: 10 } } });
  }

  function drawStrip(parts, strip = []) {
    const pick = ({ weight, result }) => {
      source.edit({ style_weight: weight, result });
      source.start({ carry_on: true });
    };
    put(parts.strip, strip.map((entry) => h("button", { onclick: () => source.saved || pick(entry), title: "Carry on from this one at full size" },
      h("img", { src: entry.image, alt: "" }), h("span", {}, `Style ${entry.weight}`))));
  }

  return {
    draw({ data, job, settings, running, paintings, saved, ranWith }) {
      const parts = stage.layout("style", build);
      const image = !running && data.image && data.result === settings.result ? data.image : job?.image;
      if (image && stage.changed("image", image)) parts.after.src = image;
      parts.after.hidden = parts.wipe.hidden = !image;
      parts.call.hidden = Boolean(image || running || saved);
      if (stage.changed("paintings", paintings)) put(parts.painting, paintings?.map(({ src, name }) => h("img", { src, alt: name })));
      if (stage.changed("losses", job?.losses)) drawLosses(parts, job?.losses);
      if (stage.changed("strip", job?.strip)) drawStrip(parts, job?.strip);
      const outdated = image && !running && SHAPING.some((name) => ranWith[name] !== settings[name]);
      stage.summary(image ? [Lab.stat(job?.losses?.length ?? 0, "steps", "steps"), Lab.stat(`${source.seconds.toFixed(1)} s`, ""),
        outdated ? h("span.lab-badge", {}, "Made with earlier settings: press Run") : stage.hint("Drag across the picture to compare")]
        : h("span", {}, running ? "Painting…" : "Pick a painting, then press Run"));
    },
  };
};
