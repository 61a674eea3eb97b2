// The one picture that all tabs share: an example, an upload, a drop, a paste or a photo from the camera.
import { asFile, closeCamera, openCamera, snapshot } from "./camera.js";
import { h, put } from "./dom.js";
import { acceptDropsAndPastes, bringPhoto, filePicker } from "./files.js";
import { action, dialog, tool } from "./parts.js";

/** @import { Session } from "../state/session.js" */

/** @param {Session} session */
export function picturePicker(session) {
  const strip = h("div", { class: "lab-examples" });
  const upload = filePicker("Upload a photo", (files) => bringPhoto(session, files), { primary: true });
  let listed = "";
  acceptDropsAndPastes(session);

  async function takePhoto() {
    const video = await openCamera((text) => session.notify({ tab: null, kind: "error", text }));
    if (!video) return;
    const take = () => {
      session.addPicture(asFile(snapshot(video, 0.95).src));
      opened.close();
    };
    const opened = dialog(video, action("Take the photo", take, true));
    opened.addEventListener("close", () => closeCamera(video));
  }

  /** @type {(token: string, title: string, src?: string) => HTMLElement} */
  const thumbnail = (token, title, src) =>
    h(
      "button",
      { class: "lab-thumb", "data-token": token, title, "aria-label": title, onclick: () => session.choose(token) },
      src && h("img", { src, alt: "" }),
    );

  function update() {
    const { uploads, manifest, picture } = session.workspace;
    const wanted = uploads.map(({ token }) => `${token} ${session.pictures.has(token)}`).join();
    if (wanted !== listed || !strip.children.length) {
      const own = uploads.map(({ token, name }) => thumbnail(token, name, session.pictures.get(token)?.src));
      put(
        strip,
        own,
        manifest.examples.map(({ token, thumbnail: src }) => thumbnail(token, `Example: ${token}`, src)),
      );
    }
    listed = wanted;
    strip.hidden = !session.workspace.showsPicture;
    for (const button of strip.querySelectorAll("button"))
      button.ariaPressed = String(button.dataset.token === picture);
  }

  return {
    element: h("div", { class: "lab-pictures" }, strip, tool("camera", "Take a photo", takePhoto), upload),
    update,
  };
}
