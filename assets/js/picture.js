// The one picture that all tabs share: an example, an upload, a drop, a paste or a photo from the camera.
Lab.picturePicker = ({ examples, pictureBytes }) => {
  const { h } = Lab;
  const own = h("span.lab-own");
  const thumbnail = (token, src, name) => h("button.lab-thumb", { "data-token": token, title: name, "aria-label": name, onclick: () => Lab.choose(token) }, h("img", { src, alt: "" }));
  const strip = h("div.lab-examples", {}, own, examples.map(([name, src]) => thumbnail(name, src, `Example: ${name}`)));
  const input = () => document.querySelector("#lab-top input[type=file]");
  const tooLarge = (file) => file.size > pictureBytes && !Lab.toast(`The file is over the limit of ${pictureBytes / 1e6} MB for a picture.`, "error");
  let latest;

  Lab.setPicture = (picture) => {
    strip.classList.remove("busy");
    if (picture.error) return Lab.toast(picture.error, "error");
    latest = picture.token;
    Lab.picture = picture;
    Lab.uploaded = !examples.some(([name]) => name === picture.token);
    if (Lab.uploaded) Lab.put(own, thumbnail(picture.token, picture.src, picture.name));
    for (const button of strip.querySelectorAll("button")) button.setAttribute("aria-pressed", button.dataset.token === picture.token);
    Object.values(Lab.tabs).forEach((tab) => tab.newPicture());
  };

  Lab.choose = async (token) => {
    if (token === Lab.picture?.token && token === latest) return;
    latest = token;
    const picture = await Lab.describe(token);
    if (latest === token) Lab.setPicture(picture);
  };

  /** Through Gradio's upload button, so that every way in takes the same path. */
  const send = (file) => {
    const transfer = new DataTransfer();
    transfer.items.add(file);
    input().files = transfer.files;
    input().dispatchEvent(new Event("change", { bubbles: true }));
  };

  document.addEventListener("change", (event) => {
    if (event.target !== input() || !event.target.files[0]) return;
    if (tooLarge(event.target.files[0])) event.stopPropagation();
    else strip.classList.add("busy");
  }, true);
  document.addEventListener("paste", (event) => event.clipboardData.files[0] && send(event.clipboardData.files[0]));
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("lab-dropping");
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("lab-dropping"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("lab-dropping");
    if (!event.dataTransfer.files[0]) return;
    event.preventDefault();
    send(event.dataTransfer.files[0]);
  });

  const takePhoto = async () => {
    const video = await Lab.openCamera();
    if (!video) return;
    const take = () => {
      Lab.snapshot(video).toBlob((blob) => send(new File([blob], "camera.jpg")), "image/jpeg", 0.95);
      dialog.close();
    };
    const dialog = Lab.dialog(video, h("button.lab-action.primary", { onclick: take }, "Take the photo"));
    dialog.addEventListener("close", () => Lab.closeCamera(video));
  };

  return [strip, Lab.tool("camera", "Take a photo", takePhoto)];
};
