// The visitor's own camera.
Lab.openCamera = async () => {
  try {
    const video = Object.assign(Lab.h("video", { playsinline: "" }), { muted: true });
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1280 } } });
    await video.play();
    return video;
  } catch {
    Lab.toast(isSecureContext ? "The camera could not be opened; allow it in the browser." : "Browsers allow the camera only over HTTPS or on localhost.", "error");
  }
};

Lab.closeCamera = (video) => video.srcObject.getTracks().forEach((track) => track.stop());

Lab.snapshot = (video, side = Infinity) => {
  const scale = Math.min(1, side / video.videoWidth);
  const canvas = Lab.h("canvas", { width: Math.round(video.videoWidth * scale), height: Math.round(video.videoHeight * scale) });
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return canvas;
};
