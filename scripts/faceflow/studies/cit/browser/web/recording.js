// One continuous recording. Its packets and events are written to the store together, in chunks.

const CHUNK_DURATION_MS = 1000;

const formatSeconds = (milliseconds) => (milliseconds / 1000).toFixed(3);

class Recording {
  #store;
  #onError;
  #metadata; // the keys that all of the recording's chunks share
  #startTime = null; // the page time of the first frame
  #packets = [];
  #rows = [];
  #frameCount = 0;
  #lastFrameTime = 0;
  #rateWindowStart = { frameCount: 0, time: 0 };

  constructor(camera, store, onError) {
    const runNumber = new Date().toISOString().replace(/\D/g, "").slice(0, "YYYYMMDDhhmmss".length);
    const name = `sub-${store.code}_task-cit_run-${runNumber}`;
    this.#metadata = { name, picture: camera.frameSize, sound: camera.audioConfig };
    this.#store = store;
    this.#onError = onError;
  }

  /** Record `camera` into `store`, and resolve at the first frame. `onError` is called if a chunk cannot be written. */
  static async start(camera, store, onError, signal) {
    const recording = new Recording(camera, store, onError);
    camera.requestKeyframe();
    await createAbortablePromise(signal, (resolve) => {
      camera.onpacket = (packet) => {
        const isAccepted = recording.#addPacket(packet);
        if (isAccepted) resolve();
      };
    });
    return recording;
  }

  /** Write one row of the events file. `onset`, `end` and `keyPressTime` are page times in milliseconds. */
  logAnswer({ cells, onset, end, response, keyPressTime }) {
    const relativeOnset = onset - this.#startTime;
    const duration = formatSeconds(end - onset);
    const responseTime = formatSeconds(keyPressTime - onset);
    const line = [formatSeconds(relativeOnset), duration, cells, response, responseTime].join("\t");
    this.#rows.push({ onset: relativeOnset, end: end - this.#startTime, line });
    this.flushChunk();
  }

  /** Return the mean frame rate since the last measurement, or NaN until DATA.rate_window_seconds have passed. */
  measureFrameRate() {
    const elapsedSeconds = (this.#lastFrameTime - this.#rateWindowStart.time) / 1000;
    if (elapsedSeconds < DATA.rate_window_seconds) return NaN;
    const frameCount = this.#frameCount - this.#rateWindowStart.frameCount;
    this.#rateWindowStart = { frameCount: this.#frameCount, time: this.#lastFrameTime };
    return frameCount / elapsedSeconds;
  }

  /** Write the buffered packets and rows to the store as one Chunk. */
  flushChunk() {
    const packets = this.#packets.splice(0);
    const videoPackets = packets.filter(({ track }) => track === VIDEO_TRACK);
    const chunk = {
      ...this.#metadata,
      cluster: encodeCluster(packets),
      keyFrame: videoPackets.find(({ isKeyframe }) => isKeyframe)?.time,
      frameTimes: videoPackets.map(({ time }) => time),
      frames: this.#frameCount,
      lastFrame: this.#lastFrameTime,
      header: DATA.events_header,
      rows: this.#rows.splice(0),
    };
    return this.#store.addChunk(chunk).catch(this.#onError);
  }

  /** Buffer `packet`. Return false if it precedes the first keyframe, or is audio in a recording without audio. */
  #addPacket(packet) {
    const isVideo = packet.track === VIDEO_TRACK;
    const isVideoKeyframe = isVideo && packet.isKeyframe;
    if (isVideoKeyframe) this.#startTime ??= packet.time;
    if (this.#startTime === null || packet.time < this.#startTime) return false;
    if (!isVideo && !this.#metadata.sound) return false;

    const time = packet.time - this.#startTime;
    if (this.#packets.length) {
      const isChunkFull = Math.abs(time - this.#packets[0].time) >= CHUNK_DURATION_MS;
      if (isVideoKeyframe || isChunkFull) this.flushChunk();
    }
    this.#packets.push({ ...packet, time });
    if (isVideo) {
      this.#frameCount += 1;
      this.#lastFrameTime = time;
    }
    return true;
  }
}

/** Return the answers in a recording's `chunks`. `hasVideo` is false for one that began after the last frame. */
function getAnswers(chunks) {
  const lastFrameTime = chunks.at(-1).lastFrame;
  return chunks.flatMap(({ rows }) => rows).map((row) => ({ ...row, hasVideo: row.onset < lastFrameTime - 1 }));
}

/** Count the answers in a recording's `chunks` that span at least DATA.min_answer_frames frames. */
function countUsableAnswers(chunks) {
  const frameTimes = chunks.flatMap((chunk) => chunk.frameTimes ?? []);
  let firstFrameIndex = 0;
  const usableAnswers = getAnswers(chunks).filter(({ onset, end, hasVideo }) => {
    if (end === undefined) return hasVideo; // `end` and `frameTimes` are optional in the stored format
    while (frameTimes[firstFrameIndex] < onset) firstFrameIndex += 1;
    return frameTimes[firstFrameIndex + DATA.min_answer_frames - 1] < end;
  });
  return usableAnswers.length;
}

/** Return the `name` and `blob` of the events file and of the video of a recording's `chunks`. */
function buildRecordingFiles(recordingName, chunks) {
  const header = `${chunks.at(-1).header}\thas_video`;
  const lines = getAnswers(chunks).map(({ line, hasVideo }) => `${line}\t${Number(hasVideo)}`);
  const events = new Blob([[header, ...lines, ""].join("\n")], { type: "text/tab-separated-values" });
  return [
    { name: `${recordingName}_events.tsv`, blob: events },
    { name: `${recordingName}_video.webm`, blob: buildWebmFile(chunks) },
  ];
}
