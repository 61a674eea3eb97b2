// The DCGAN's samples, walk and snapshots, and the 2-D GAN as it trains.
Lab.views.gan = (stage) => {
  const { h, put, stat, number } = Lab;
  const { source } = stage;

  function dcgan({ data, settings }) {
    const parts = stage.layout("dcgan", (parts) => {
      Object.assign(parts, { grid: h("div.lab-sprites"), walk: h("div.lab-walk"), frame: h("img", { alt: "The walk's current sample" }), next: "start" });
      return [parts.grid, h("aside.lab-side.wide", {}, Lab.card("A walk between two latents", parts.walk),
        Lab.card("The same latents during training", h("div.lab-snapshots", {}, data.snapshots.map(({ step, src }) => [h("span", {}, number(step)), h("img", { src, alt: `Step ${step}` })]))))];
    });
    if (stage.changed("grid", data, settings.count, settings.nearest)) {
      const choose = (index) => {
        source.edit({ [parts.next]: index });
        parts.next = parts.next === "start" ? "end" : "start";
      };
      const columns = Math.ceil(Math.sqrt(settings.count * 1.3));
      parts.grid.style.cssText = `--columns:${columns};--rows:${Math.ceil(settings.count / columns)}`;
      put(parts.grid, data.samples.slice(0, settings.count).map((src, index) => h("button", { onclick: () => choose(index), "aria-label": `Walk with sample ${index + 1}` },
        h("img", { src, alt: "" }), settings.nearest && h("img.nearest", { src: data.nearest[index], alt: "", title: "The nearest training picture" }),
        [settings.start, settings.end].includes(index) && h("b", {}, index === settings.start ? "A" : "B"))));
      const end = (name, src) => h("figure", {}, h("img", { src, alt: "" }), h("figcaption", {}, name));
      put(parts.walk, end("A", data.walk[0]), parts.frame, end("B", data.walk.at(-1)));
      stage.summary(stat(settings.count, "samples", "samples"), stage.hint("Click two to walk between them"));
      stage.footer(settings.nearest && h("span.lab-hint", {}, "The inset is each sample's nearest training picture, from Noto Color Emoji."));
    }
    parts.frame.src = data.walk[Math.round(settings.walk * (data.walk.length - 1))];
  }

  function points({ data, job }) {
    const parts = stage.layout("points", (parts) => [(parts.field = new Lab.Chart()).element,
      h("aside.lab-side.wide", {}, Lab.card("Losses", (parts.losses = new Lab.Chart()).element))]);
    if (!stage.changed("data", data, job)) return;
    const cloud = (name, [x, y], color) => ({ name, x, y, mode: "markers", hoverinfo: "skip", marker: { size: 4, color } });
    const spacing = job && (2 * data.extent) / (job.field.length - 1);
    const axis = { range: [-data.extent, data.extent], constrain: "domain", showgrid: false };
    parts.field.draw([
      job && { type: "heatmap", z: job.field, x0: -data.extent, y0: -data.extent, dx: spacing, dy: spacing, zmin: 0, zmax: 1, zsmooth: "best", opacity: 0.6,
        colorscale: [[0, "#f59e0b"], [0.5, "#f1f5f9"], [1, "#6366f1"]], colorbar: { thickness: 10, outlinewidth: 0, tickvals: [0, 0.5, 1], ticktext: ["fake", "unsure", "real"] }, hovertemplate: "%{z:.0%} real<extra></extra>" },
      cloud("Real", data.real, "#4f46e5"), job && cloud("Generated", job.samples, "#ea580c"),
    ].filter(Boolean), { showlegend: true, xaxis: axis, yaxis: { ...axis, scaleanchor: "x" } });
    const history = job?.history ?? [];
    parts.losses.draw(["generator", "discriminator"].map((name) => ({ name: `The ${name}'s`, x: history.map(({ step }) => step), y: history.map((row) => row[name]) })),
      { xaxis: { title: "Step", rangemode: "nonnegative" }, yaxis: { rangemode: "tozero", range: job ? undefined : [0, 2] } });
    stage.summary(job ? [stat(history.at(-1).step, "steps", "steps"), stat(job.distance.toFixed(3), "from the real cloud (sliced Wasserstein)", "distance")]
      : h("span", {}, "Press Train to watch a GAN learn these points"));
    stage.footer();
  }

  return { draw: (shown) => ({ dcgan, points })[shown.data.view](shown) };
};
