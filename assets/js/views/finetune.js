// Predictions on the shared picture, beside the training set or the run's curves and mistakes.
Lab.views.finetune = (stage) => {
  const { h, s, put, stat, percent, plain } = Lab;

  function build(parts, picture) {
    const figure = new Lab.Figure(picture);
    Object.assign(parts, { heat: figure.layer(), bars: h("div.lab-bars"), models: h("div.lab-buttons"), right: h("div.lab-training"),
      loss: new Lab.Chart(), accuracy: new Lab.Chart(), confusion: new Lab.Chart(), mistakes: h("div.lab-mistakes") });
    return [h("div.lab-column.lab-predict", {}, figure.element, parts.models, parts.bars), parts.right];
  }

  function drawPrediction(parts, { data, picture }) {
    const names = Object.keys(data.predictions);
    if (stage.changed("models", names.length)) parts.model = names.at(-1);
    if (!stage.changed("prediction", data, parts.model)) return;
    const { chances, heat } = data.predictions[parts.model];
    const side = Math.min(picture.width, picture.height); // the network sees the middle square
    const square = { x: (picture.width - side) / 2, y: (picture.height - side) / 2, width: side, height: side };
    put(parts.heat, s("image", { href: heat, opacity: 0.55, ...square }), s("rect", { class: "lab-box thin", stroke: "#fff", ...square }));
    put(parts.models, names.map((name) => h("button.lab-chip.pick", { "aria-pressed": String(name === parts.model), onclick: () => { parts.model = name; stage.draw(); } }, name)),
      h("span.lab-hint", {}, chances[0][1] < 0.5 ? "Unsure: no class fits this picture well" : "Bright: what decided it"));
    put(parts.bars, chances.map(([name, chance]) => h("div", { style: `--share:${100 * chance}%` }, h("span", {}, name), h("b", {}, percent(chance, 1)))));
  }

  function drawClasses(parts, { classes, example }) {
    put(parts.right, h("div.lab-classes", {}, h("h4", {}, example ? "Example classes: press Train, or bring your own" : "Your classes"),
      classes.map(({ name, count, pictures }) => h("div", {}, h("p", {}, h("b", {}, name), ` ${count} pictures`), h("div", {}, pictures.map((src) => h("img", { src, alt: "" })))))));
  }

  function drawRun(parts, { epochs, scratch, names, confusion, mistakes }) {
    const curve = (name, rows, key, line = {}) => ({ name, x: rows.map((_, index) => index + 1), y: rows.map((row) => row[key]), mode: "lines+markers", marker: { size: 4 }, line });
    const compared = (key) => (scratch.length ? [curve("From scratch", scratch, key, { dash: "dot", color: Lab.SERIES[3] })] : []);
    const xaxis = { title: "Epoch", dtick: Math.ceil(epochs.length / 8) };
    parts.loss.draw([curve("Training", epochs, "loss"), curve("Held out", epochs, "held_out_loss"), ...compared("held_out_loss")], { xaxis, yaxis: { rangemode: "tozero" } });
    parts.accuracy.draw([curve("Fine-tuned", epochs, "accuracy", { color: Lab.SERIES[1] }), ...compared("accuracy")], { xaxis, yaxis: { range: [0, 1.04], tickformat: ".0%" } });
    const ticks = { tickvals: names.map((_, index) => index), ticktext: names.map((name) => plain(name.slice(0, 14))), showgrid: false, showticklabels: names.length <= 12 };
    parts.confusion.draw([{ type: "heatmap", z: confusion, zmin: 0, showscale: false, xgap: 1, ygap: 1, colorscale: [[0, "#e0e7ff"], [1, "#4338ca"]],
      texttemplate: names.length <= 12 ? "%{z}" : "", hovertext: names.map((truth) => names.map((guess) => `${plain(truth)} taken for ${plain(guess)}`)), hoverinfo: "text+z" }],
    { xaxis: { title: "Predicted", ...ticks }, yaxis: { title: "True", autorange: "reversed", ...ticks } });
    put(parts.mistakes, mistakes.length ? mistakes.map(({ src, truth, guess, chance }) =>
      h("figure", { title: `${names[truth]} taken for ${names[guess]}, ${percent(chance)}` }, h("img", { src, alt: "" }), h("figcaption", {}, h("b", {}, names[truth]), `→ ${names[guess]}`)))
      : h("p", {}, "None: every held-out picture was right."));
  }

  return {
    draw(source) {
      const { data, job, picture } = source;
      const parts = stage.layout("finetune", (parts) => build(parts, picture));
      const trained = Boolean(job?.epochs?.length);
      drawPrediction(parts, source);
      if (stage.changed("right", trained || data)) {
        if (!trained) drawClasses(parts, data);
        else put(parts.right, Lab.card("Loss", parts.loss.element), Lab.card("Held-out accuracy", parts.accuracy.element),
          Lab.card("Confusion", parts.confusion.element), Lab.card("Worst mistakes", parts.mistakes));
      }
      if (trained && stage.changed("run", source.ranWith, job.epochs.length, job.scratch.length)) drawRun(parts, job);
      stage.summary(trained ? [stat(percent(job.epochs.at(-1).accuracy, 1), `on ${job.held_out} held-out pictures`, "accuracy"), stat(`${source.seconds.toFixed(1)} s`, "")]
        : [stat(data.classes.length, "classes", "classes"), stat(data.classes.reduce((sum, { count }) => sum + count, 0), "pictures")]);
      stage.footer(job?.notes?.map((note) => h("span.lab-hint", {}, note)));
    },
  };
};
