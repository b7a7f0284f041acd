// Capture and encode the camera and the microphone, with timestamps on the page's clock (performance.now).
// MediaRecorder does not report the capture time of its first frame, so its videos cannot be aligned with the items.

const VIDEO_TRACK = 1;
const AUDIO_TRACK = 2;
const KEYFRAME_INTERVAL_MS = 2000;
const STALL_TIMEOUT_SECONDS = 6;
const LAST_FRAME_TIMEOUT_SECONDS = 2;
const BITS_PER_PIXEL = 0.1;
const MIN_VIDEO_BITRATE = 300_000;
const AUDIO_BITRATE = 48_000;
const MAX_ENCODE_QUEUE_SIZE = 8; // frames; a slow computer drops further frames instead of queueing them
const VIDEO_BUFFER_SIZE = 6; // frames
const AUDIO_BUFFER_SIZE = 200; // blocks of samples
const CLOCK_WINDOW_SIZE = 150; // packets
const CAMERA_ERROR_KEYS = { NotAllowedError: "camera_refused", NotFoundError: "camera_absent" };

/**
 * @typedef {object} Packet An encoded video frame or block of audio.
 * @property {number} track VIDEO_TRACK or AUDIO_TRACK.
 * @property {Uint8Array} bytes
 * @property {number} time Milliseconds.
 * @property {boolean} isKeyframe
 */

/** An expected interruption of the interview. `textKey` names its explanation in DATA.words. */
class InterviewError extends Error {
  constructor(textKey) {
    super(textKey);
    this.textKey = textKey;
  }
}

/**
 * Converts a device's timestamps to the page's clock. A packet can arrive late but never early, so the minimum delay
 * estimates the offset between the clocks. The minimum is over a sliding window, to follow a drifting device clock.
 */
class DeviceClock {
  #delaysMs = [];
  #lastTimeMs = -Infinity;

  /** Record that a packet with the device timestamp `microseconds` arrived now. */
  recordArrival(microseconds) {
    this.#delaysMs.push(performance.now() - microseconds / 1000);
    if (this.#delaysMs.length > CLOCK_WINDOW_SIZE) this.#delaysMs.shift();
  }

  /** Return the page time in milliseconds. */
  toPageTime(microseconds) {
    return microseconds / 1000 + Math.min(...this.#delaysMs);
  }

  /** Return the page time in integer milliseconds, strictly increasing from call to call. */
  toMonotonicPageTime(microseconds) {
    this.#lastTimeMs = Math.max(this.#lastTimeMs + 1, Math.round(this.toPageTime(microseconds)));
    return this.#lastTimeMs;
  }
}

class Camera {
  /** @type {(packet: Packet) => void} */
  onpacket = () => {};
  videoStream = null;
  frameSize = null; // width and height, from the first frame on
  audioConfig = null; // sampleRate, numberOfChannels and description, from the first audio packet on
  isMicrophoneMissing = false;
  #onError;
  #streams = [];
  #encoders = [];
  #videoLoop = null;
  #stallTimer;
  #framesSinceStallCheck = 0;
  #lastKeyframeTime = -Infinity;
  #endTime = Infinity; // the page time after which one more frame is encoded

  /** @param {(error: Error) => void} onError Called when the camera stops unexpectedly. */
  constructor(onError) {
    this.#onError = onError;
  }

  /** Start the camera `deviceId`, or the default camera, and the microphone if DATA.settings.sound is set. */
  async open(deviceId) {
    const { picture_height: height, fps: frameRate, sound: isAudioRequested } = DATA.settings;
    const video = { height, width: Math.round((height * 16) / 9), frameRate };
    if (deviceId) video.deviceId = { exact: deviceId };
    this.videoStream = await navigator.mediaDevices.getUserMedia({ video }).catch((error) => {
      throw new InterviewError(CAMERA_ERROR_KEYS[error.name] ?? "camera_busy");
    });
    let audioStream = null;
    if (isAudioRequested) audioStream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => null);
    this.#streams = [this.videoStream, audioStream].filter(Boolean);
    const videoTrack = this.videoStream.getVideoTracks()[0];
    const audioTrack = audioStream?.getAudioTracks()[0];
    this.isMicrophoneMissing = isAudioRequested && !audioTrack;

    const reportLostCamera = () => this.#onError(new InterviewError("camera_lost"));
    this.#videoLoop = this.#encodeVideo(videoTrack).then(reportLostCamera, (error) => this.#onError(error));
    // The analysis needs no audio, so a failing microphone does not stop the interview.
    if (audioTrack) this.#encodeAudio(audioTrack).catch(() => {});
    this.#stallTimer = setInterval(() => {
      if (this.frameSize && this.#framesSinceStallCheck === 0) reportLostCamera();
      this.#framesSinceStallCheck = 0;
    }, 1000 * STALL_TIMEOUT_SECONDS);
  }

  /** Stop the devices and discard the frames that are not yet encoded. */
  close() {
    this.#onError = () => {};
    this.onpacket = () => {};
    this.#stopDevices();
    for (const encoder of this.#encoders) {
      if (encoder.state !== "closed") encoder.close();
    }
  }

  /** Stop the devices after one more frame, and pass every queued frame and sample to `onpacket`. */
  async drainQueues() {
    this.#onError = () => {};
    this.#endTime = performance.now();
    await Promise.race([this.#videoLoop, waitSeconds(LAST_FRAME_TIMEOUT_SECONDS)]);
    this.#stopDevices();
    await Promise.allSettled(this.#encoders.map((encoder) => encoder.flush()));
  }

  /** Encode the next frame as a keyframe. */
  requestKeyframe() {
    this.#lastKeyframeTime = -Infinity;
  }

  #stopDevices() {
    clearInterval(this.#stallTimer);
    for (const track of this.#streams.flatMap((stream) => stream.getTracks())) track.stop();
  }

  async #encodeVideo(track) {
    const clock = new DeviceClock();
    const encoder = new VideoEncoder({
      output: (chunk) => this.#emitPacket(VIDEO_TRACK, chunk, clock),
      error: (error) => this.#onError(error),
    });
    this.#encoders.push(encoder);
    const processor = new MediaStreamTrackProcessor({ track, maxBufferSize: VIDEO_BUFFER_SIZE });
    for await (const frame of processor.readable) {
      clock.recordArrival(frame.timestamp);
      this.#framesSinceStallCheck += 1;
      if (!this.frameSize) this.#configureVideoEncoder(encoder, frame);
      const isLastFrame = clock.toPageTime(frame.timestamp) > this.#endTime;
      if (isLastFrame || encoder.encodeQueueSize < MAX_ENCODE_QUEUE_SIZE) {
        const isKeyframe = performance.now() - this.#lastKeyframeTime >= KEYFRAME_INTERVAL_MS;
        if (isKeyframe) this.#lastKeyframeTime = performance.now();
        encoder.encode(frame, { keyFrame: isKeyframe });
      }
      frame.close();
      if (isLastFrame) return;
    }
  }

  #configureVideoEncoder(encoder, firstFrame) {
    const { displayWidth: width, displayHeight: height } = firstFrame;
    const framerate = DATA.settings.fps;
    const bitrate = Math.round(Math.max(MIN_VIDEO_BITRATE, BITS_PER_PIXEL * width * height * framerate));
    encoder.configure({ codec: "vp8", width, height, framerate, bitrate, latencyMode: "realtime" });
    this.frameSize = { width, height };
  }

  async #encodeAudio(track) {
    const clock = new DeviceClock();
    const encoder = new AudioEncoder({
      output: (chunk, { decoderConfig }) => {
        this.audioConfig ??= decoderConfig;
        clock.recordArrival(chunk.timestamp + chunk.duration);
        this.#emitPacket(AUDIO_TRACK, chunk, clock);
      },
      error: () => {},
    });
    this.#encoders.push(encoder);
    const processor = new MediaStreamTrackProcessor({ track, maxBufferSize: AUDIO_BUFFER_SIZE });
    for await (const samples of processor.readable) {
      if (encoder.state === "unconfigured") {
        const { sampleRate, numberOfChannels } = samples;
        encoder.configure({ codec: "opus", sampleRate, numberOfChannels, bitrate: AUDIO_BITRATE });
      }
      encoder.encode(samples);
      samples.close();
    }
  }

  #emitPacket(track, chunk, clock) {
    const bytes = new Uint8Array(chunk.byteLength);
    chunk.copyTo(bytes);
    const time = clock.toMonotonicPageTime(chunk.timestamp);
    this.onpacket({ track, bytes, time, isKeyframe: chunk.type === "key" });
  }
}
