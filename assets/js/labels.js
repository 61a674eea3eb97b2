// What was understood of an upload: format, pictures, classes, splits and notes. A class can be renamed in place.
Lab.understood = (source, { formats, pictures, boxes, classes, more_classes, splits, notes, problem, can_use_anyway }) => {
  const { h, number } = Lab;
  const counted = (count, noun, nouns) => `${number(count)} ${count === 1 ? noun : nouns}`;
  const rename = (original, name) => source.edit({ renamed: JSON.stringify({ ...JSON.parse(source.settings.renamed), [original]: name.trim() || original }) });
  const facts = [counted(pictures, "picture", "pictures"), boxes !== undefined && counted(boxes, "box", "boxes"),
    ...Object.entries(splits).map(([split, count]) => `${split} ${number(count)}`)];
  return h("section.lab-understood", {},
    h("p", {}, h("b", {}, formats.join(", ")), facts.filter(Boolean).map((fact) => ` · ${fact}`)),
    problem && h("p.problem", {}, problem, can_use_anyway && h("button.lab-action", { onclick: () => source.edit({ any_name: true }) }, "Use them anyway")),
    h("div", {}, classes.map(({ original, name, count, colour }) => h("label.lab-chip", { title: "Type to rename this class" }, Lab.dot(colour),
      h("input", { value: name, "aria-label": `Name of the class ${original}`, onchange: (event) => rename(original, event.target.value) }), h("small", {}, number(count)))),
    more_classes > 0 && `and ${number(more_classes)} more`),
    notes.length > 0 && h("ul", {}, notes.map((note) => h("li", {}, note))));
};
