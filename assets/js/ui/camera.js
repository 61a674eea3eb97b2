// The visitor's own camera.
import { h } from "./dom.js";

/** @param {(text: string) => void} notify Is told why, if it cannot be opened. */
export async function openCamera(notify) {
  try {
    const video = Object.assign(h("video", { playsinline: true }), { muted: true });
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1280 } } });
    await video.play();
    return video;
  } catch {
    notify(
      isSecureContext
        ? "The camera could not be opened; allow it in the browser."
        : "Browsers allow the camera only over HTTPS or on localhost.",
    );
  }
}

/** @param {HTMLVideoElement} video */
export function closeCamera(video) {
  for (const track of /** @type {MediaStream} */ (video.srcObject).getTracks()) track.stop();
}

/**
 * The present frame as a JPEG's data URL, at most `side` wide.
 * @param {HTMLVideoElement} video
 * @param {number} quality
 */
export function snapshot(video, quality, side = Infinity) {
  const scale = Math.min(1, side / video.videoWidth);
  const [width, height] = [Math.round(video.videoWidth * scale), Math.round(video.videoHeight * scale)];
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d")?.drawImage(video, 0, 0, width, height);
  return { src: canvas.toDataURL("image/jpeg", quality), width, height };
}

/** @param {string} src A snapshot's. */
export function asFile(src) {
  return new File([Uint8Array.from(atob(src.split(",")[1]), (letter) => letter.charCodeAt(0))], "camera.jpg");
}
