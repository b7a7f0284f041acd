// The camera check: a preview, and the frame rate at the encoder's output.

const FIRST_RATE_WINDOW_MS = 1000;
const RATE_WINDOW_MS = 2000;
const SLOW_RATE_FRACTION = 0.75; // of DATA.settings.fps

/** Return the warning for `frameRate`, or "". */
function describeFrameRate(frameRate) {
  if (frameRate < DATA.min_fps) return getText("camera_too_slow", { minimum: DATA.min_fps });
  return frameRate < SLOW_RATE_FRACTION * DATA.settings.fps ? getText("camera_slow") : "";
}

/** Return a packet handler that calls `onFrameRate(framesPerSecond)` at the end of each measurement window. */
function createFrameRateMeter(onFrameRate) {
  let samples = [];
  let windowMs = FIRST_RATE_WINDOW_MS;
  return ({ track, time: captureTime }) => {
    if (track !== VIDEO_TRACK) return;
    const outputTime = performance.now();
    samples.push({ captureTime, outputTime });
    // The first frames fill the queue of a slow encoder at the camera's rate, so capture times alone overstate it.
    const elapsedMs = Math.max(captureTime - samples[0].captureTime, outputTime - samples[0].outputTime);
    if (elapsedMs < windowMs) return;
    const frameRate = (1000 * (samples.length - 1)) / elapsedMs;
    samples = samples.slice(-1);
    windowMs = RATE_WINDOW_MS;
    onFrameRate(frameRate);
  };
}

/** Return a select element of all video inputs, with that of `camera` selected. */
async function createCameraMenu(camera) {
  const devices = await navigator.mediaDevices.enumerateDevices();
  const currentId = camera.videoStream.getVideoTracks()[0].getSettings().deviceId;
  const options = devices
    .filter(({ kind }) => kind === "videoinput")
    .map(({ label, deviceId }) => new Option(label, deviceId, false, deviceId === currentId));
  return createElement("select", { ariaLabel: getText("camera_choice") }, options);
}

/** Show the camera check. Resolve to null if the user accepts `camera`, or to the device id of the one to try next. */
async function checkCamera(camera, signal) {
  const preview = createElement("video", {
    className: "mirror",
    srcObject: camera.videoStream,
    autoplay: true,
    muted: true,
  });
  const rateText = createElement("p", { id: "rate" });
  const rateWarning = createNotice("");
  const acceptButton = createElement("button", { name: "good", disabled: true }, getText("camera_good"));
  const menu = await createCameraMenu(camera);

  camera.onpacket = createFrameRateMeter((frameRate) => {
    rateText.textContent = getText("camera_rate", { ...camera.frameSize, rate: frameRate.toFixed(1) });
    rateWarning.textContent = describeFrameRate(frameRate);
    const wasDisabled = acceptButton.disabled;
    acceptButton.disabled = frameRate < DATA.min_fps;
    if (wasDisabled && !acceptButton.disabled) acceptButton.focus({ preventScroll: true });
  });
  showScreen(
    "camera",
    createHeading(getText("camera_title")),
    createParagraph(getText("camera_help")),
    preview,
    createElement("div", { className: "buttons" }, acceptButton, menu.options.length > 1 && menu),
    rateText,
    rateWarning,
    camera.isMicrophoneMissing && createNotice(getText("camera_silent")),
  );
  try {
    return await createAbortablePromise(signal, (resolve) => {
      acceptButton.onclick = () => resolve(null);
      menu.onchange = () => resolve(menu.value);
    });
  } finally {
    camera.onpacket = () => {};
  }
}

/** Return an open Camera that the user has accepted. `onError` is called if it stops later. */
async function selectCamera(onError, signal) {
  let deviceId = null;
  while (true) {
    const camera = new Camera(onError);
    showScreen("permission", createHeading(getText("camera_title")), createParagraph(getText("camera_wait")));
    try {
      await camera.open(deviceId);
      deviceId = await checkCamera(camera, signal);
    } catch (error) {
      camera.close();
      throw error;
    }
    if (!deviceId) return camera;
    camera.close();
  }
}
