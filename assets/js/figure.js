// A picture with a vector overlay in the picture's own pixels. The picture is never redrawn.
(() => {
  const { h, s, put } = Lab;
  const ruler = document.createElement("canvas").getContext("2d");
  const TAG_HEIGHT = 17;

  Lab.rect = ([x1, y1, x2, y2], attributes) => s("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1, ...attributes });
  /** Many boxes as one element, which is far quicker to paint. */
  Lab.rects = (boxes, attributes) =>
    s("path", { d: boxes.map(([x1, y1, x2, y2]) => `M${x1} ${y1}H${x2}V${y2}H${x1}Z`).join(""), ...attributes });
  Lab.inside = ([x, y], [x1, y1, x2, y2]) => x >= x1 && x <= x2 && y >= y1 && y <= y2;

  Lab.Figure = class {
    /** `fill` is the share of the room that the picture takes, which leaves the rest for overhanging boxes. */
    constructor(picture, fill = 1) {
      this.picture = picture;
      this.image = h("img", { src: picture.src, alt: picture.name ?? "", draggable: "false", decoding: "sync" });
      this.svg = s("svg", { viewBox: `0 0 ${picture.width} ${picture.height}`, preserveAspectRatio: "none" });
      this.tags = h("div.lab-tags");
      this.tip = h("div.lab-tip", { hidden: "" });
      this.frame = h("div.lab-frame", { style: `--aspect:${picture.width / picture.height};--fill:${fill}` }, this.image, this.svg, this.tags);
      this.element = h("div.lab-figure", {}, this.frame, this.tip);
      this.tagged = [];
      new ResizeObserver(([{ contentRect }]) => {
        this.scale = contentRect.width / picture.width;
        this.tag(this.tagged);
      }).observe(this.frame);
    }

    layer() {
      return this.svg.appendChild(s("g"));
    }

    /** Normalised corners in pixels. */
    pixels(box) {
      return box.map((value, index) => value * (index % 2 ? this.picture.height : this.picture.width));
    }

    point(event) {
      const { left, top, width, height } = this.frame.getBoundingClientRect();
      return this.pixels([(event.clientX - left) / width, (event.clientY - top) / height]).map((value, index) =>
        Math.min(Math.max(value, 0), index ? this.picture.height : this.picture.width));
    }

    /** The item under a point whose edge is nearest to it. */
    hit(point, items) {
      const gap = ({ box }) => Math.min(...box.map((value, index) => Math.abs(value - point[index % 2])));
      return items.filter(({ box }) => Lab.inside(point, box)).sort((a, b) => gap(a) - gap(b))[0];
    }

    /** `describe(point, event)` gives the tooltip's lines, or nothing. It gets no point when the mouse leaves. */
    hover(describe) {
      const show = (event) => {
        const lines = describe(this.point(event), event);
        this.tip.hidden = !lines;
        if (!lines) return;
        put(this.tip, lines.filter(Boolean).map((line) => h("div", {}, line)));
        const room = this.element.getBoundingClientRect();
        const place = (at, size, limit) => `${Math.max(0, at + 16 + size > limit ? at - 12 - size : at + 16)}px`;
        this.tip.style.left = place(event.clientX - room.left, this.tip.offsetWidth, room.width);
        this.tip.style.top = place(event.clientY - room.top, this.tip.offsetHeight, room.height);
      };
      this.frame.addEventListener("pointermove", show);
      this.frame.addEventListener("pointerdown", show);
      this.frame.addEventListener("pointerleave", (event) => {
        if (event.pointerType === "touch") return; // a tap's tooltip stays until the next
        this.tip.hidden = true;
        describe(null);
      });
    }

    /** Label {box, text, colour} items, first come first placed. A label stays inside the picture and off the others. */
    tag(items) {
      this.tagged = items;
      if (!this.scale) return;
      const [width, height] = [this.picture.width * this.scale, this.picture.height * this.scale];
      const placed = [];
      ruler.font = "600 11px system-ui, sans-serif";
      put(this.tags, items.map(({ box, text, colour }) => {
        const [x1, y1, x2, y2] = box.map((value) => value * this.scale);
        const length = Math.min(width, ruler.measureText(text).width + 10);
        const spot = [[x1, y1 - TAG_HEIGHT], [x1, y1], [x2 - length, y1], [x1, y2 - TAG_HEIGHT], [x1, y2], [x2 - length, y2 - TAG_HEIGHT]]
          .map(([x, y]) => [Math.max(0, Math.min(x, width - length)), Math.max(0, Math.min(y, height - TAG_HEIGHT))])
          .find(([x, y]) => !placed.some(([a, b, c]) => x < a + c && a < x + length && Math.abs(y - b) < TAG_HEIGHT));
        if (!spot) return null;
        placed.push([...spot, length]);
        return h("span.lab-tag", { style: `left:${spot[0]}px;top:${spot[1]}px;width:${length}px;background:${colour}` }, text);
      }));
    }

    /** Drag on the picture to draw a box, drag a box's label corner to move it, and press its cross to delete it.
     *  `rows()` gives [x1, y1, x2, y2, name] lists, and `save` takes them. Returns a function that redraws. */
    editBoxes(rows, save, colour) {
      const layer = this.layer();
      const handles = this.frame.appendChild(h("div.lab-handles"));
      const at = (x, y) => `left:${(100 * x) / this.picture.width}%;top:${(100 * y) / this.picture.height}%`;
      const moved = (row, dx, dy) => {
        const shift = [Math.max(-row[0], Math.min(dx, this.picture.width - row[2])), Math.max(-row[1], Math.min(dy, this.picture.height - row[3]))];
        return row.map((value, index) => (index < 4 ? value + shift[index % 2] : value));
      };
      const keep = (list) => save(list.map((row) => row.map((value, index) => (index < 4 ? Math.round(value * 10) / 10 : value))));
      const outline = (list) => put(layer, list.map((row) => Lab.rect(row, { class: "lab-drawn", stroke: colour(row) })));
      const drag = (event, change) => {
        if (event.button) return;
        event.stopPropagation();
        const from = this.point(event);
        let result;
        this.frame.setPointerCapture(event.pointerId);
        this.frame.onpointermove = (move) => outline((result = change(from, this.point(move))) ?? rows());
        this.frame.onlostpointercapture = () => {
          this.frame.onpointermove = this.frame.onlostpointercapture = null;
          if (result) keep(result);
        };
      };
      this.frame.classList.add("drawable");
      this.frame.addEventListener("pointerdown", (event) => drag(event, ([x1, y1], [x2, y2]) =>
        Math.min(Math.abs(x2 - x1), Math.abs(y2 - y1)) * this.scale < 6 ? null
          : [...rows(), [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)]]));
      return () => {
        outline(rows());
        put(handles, rows().map((row, index) => [
          h("span.lab-grip", { style: `${at(row[0], row[1])};background:${colour(row)}`, title: "Drag to move",
            onpointerdown: (event) => drag(event, (a, b) => rows().with(index, moved(row, b[0] - a[0], b[1] - a[1]))) }, row[4] ?? "drawn"),
          h("button.lab-cross", { style: at(row[2], row[1]), "aria-label": "Delete this box",
            onpointerdown: (event) => event.stopPropagation(), onclick: () => keep(rows().toSpliced(index, 1)) }, "×"),
        ]));
      };
    }
  };
})();
