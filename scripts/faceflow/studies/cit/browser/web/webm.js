// A WebM muxer (RFC 9559). Clusters are encoded during the recording. The elements that depend on its total length are
// prepended when it is saved. An encoded element is an array of byte arrays and blobs, so video data is not copied.

const EBML_IDS = {
  header: 0x1a45dfa3,
  docType: 0x4282,
  docTypeVersion: 0x4287,
  docTypeReadVersion: 0x4285,
  segment: 0x18538067,

  info: 0x1549a966,
  timestampScale: 0x2ad7b1,
  duration: 0x4489,
  muxingApp: 0x4d80,
  writingApp: 0x5741,

  tracks: 0x1654ae6b,
  trackEntry: 0xae,
  trackNumber: 0xd7,
  trackUid: 0x73c5,
  trackType: 0x83,
  codecId: 0x86,
  codecPrivate: 0x63a2,
  defaultDuration: 0x23e383,
  video: 0xe0,
  pixelWidth: 0xb0,
  pixelHeight: 0xba,
  audio: 0xe1,
  samplingFrequency: 0xb5,
  channels: 0x9f,

  cues: 0x1c53bb6b,
  cuePoint: 0xbb,
  cueTime: 0xb3,
  cueTrackPositions: 0xb7,
  cueTrack: 0xf7,
  cueClusterPosition: 0xf1,

  cluster: 0x1f43b675,
  timestamp: 0xe7,
  simpleBlock: 0xa3,
};
// Integers and sizes have a fixed width, so that an element's size is known before its values are.
const INTEGER_BYTE_COUNT = 6;
const SIZE_MARKER = 2 ** 42; // the length prefix of a variable-size integer of six bytes
const TRACK_NUMBER_MARKER = 0x80; // the length prefix of a variable-size integer of one byte
const KEYFRAME_FLAG = 0x80;
const NANOSECONDS_PER_MS = 1e6;

function encodeBigEndian(value, length) {
  return Uint8Array.from({ length }, (_, index) => Math.floor(value / 256 ** (length - 1 - index)) & 255);
}

function encodeFloat64(value) {
  const view = new DataView(new ArrayBuffer(8));
  view.setFloat64(0, value);
  return view;
}

/** Encode an integer or a string. Byte arrays and blobs are returned unchanged. */
function encodeValue(value) {
  if (typeof value === "number") return encodeBigEndian(value, INTEGER_BYTE_COUNT);
  if (typeof value === "string") return new TextEncoder().encode(value);
  return value;
}

function countBytes(parts) {
  return parts.reduce((total, part) => total + (part.size ?? part.byteLength), 0);
}

/** Encode the element `name` of EBML_IDS. `content` is values and encoded elements, in arrays of any depth. */
function encodeElement(name, ...content) {
  const parts = content.flat(Infinity).map(encodeValue);
  const id = EBML_IDS[name];
  const idByteCount = Math.ceil(id.toString(16).length / 2);
  const size = encodeBigEndian(SIZE_MARKER + countBytes(parts), INTEGER_BYTE_COUNT);
  return [encodeBigEndian(id, idByteCount), size, ...parts];
}

/** Encode an element for each entry of `contentByName`. */
function encodeElements(contentByName) {
  return Object.entries(contentByName).map(([name, content]) => encodeElement(name, content));
}

/**
 * Encode `packets` as one cluster.
 * @param {Packet[]} packets Their times count from the first frame, and span less than 32 s (a signed 16-bit offset).
 * @returns {Blob} Empty if there are no packets.
 */
function encodeCluster(packets) {
  if (!packets.length) return new Blob();
  const startTime = Math.min(...packets.map(({ time }) => time));
  const blocks = packets.map(({ track, time, isKeyframe, bytes }) => {
    const flags = isKeyframe ? KEYFRAME_FLAG : 0;
    const blockHeader = Uint8Array.of(TRACK_NUMBER_MARKER | track, ...encodeBigEndian(time - startTime, 2), flags);
    return encodeElement("simpleBlock", blockHeader, bytes);
  });
  return new Blob(encodeElement("cluster", encodeElement("timestamp", startTime), blocks));
}

/** VIDEO_TRACK and AUDIO_TRACK equal Matroska's track types, so `trackNumber` serves as the type too. */
function encodeTrackEntry(trackNumber, properties) {
  const identity = { trackNumber, trackUid: trackNumber, trackType: trackNumber };
  return encodeElement("trackEntry", encodeElements({ ...identity, ...properties }));
}

function encodeTracks(frameSize, audioConfig, frameDurationMs) {
  const videoEntry = encodeTrackEntry(VIDEO_TRACK, {
    codecId: "V_VP8",
    defaultDuration: Math.round(NANOSECONDS_PER_MS * frameDurationMs),
    video: encodeElements({ pixelWidth: frameSize.width, pixelHeight: frameSize.height }),
  });
  if (!audioConfig) return encodeElement("tracks", videoEntry);
  const audioEntry = encodeTrackEntry(AUDIO_TRACK, {
    codecId: "A_OPUS",
    codecPrivate: audioConfig.description,
    audio: encodeElements({
      samplingFrequency: encodeFloat64(audioConfig.sampleRate),
      channels: audioConfig.numberOfChannels,
    }),
  });
  return encodeElement("tracks", videoEntry, audioEntry);
}

/** Encode the seek index of `chunks`, whose first cluster starts `firstClusterOffset` bytes into the segment. */
function encodeCues(chunks, firstClusterOffset) {
  const cuePoints = [];
  let clusterOffset = firstClusterOffset;
  for (const { keyFrame: cueTime, cluster } of chunks) {
    if (cueTime !== undefined) {
      const cueTrackPositions = encodeElements({ cueTrack: VIDEO_TRACK, cueClusterPosition: clusterOffset });
      cuePoints.push(encodeElement("cuePoint", encodeElements({ cueTime, cueTrackPositions })));
    }
    clusterOffset += cluster.size;
  }
  return encodeElement("cues", cuePoints);
}

/**
 * Return the WebM file of one recording.
 * @param {Chunk[]} chunks
 * @returns {Blob}
 */
function buildWebmFile(chunks) {
  const { picture: frameSize, sound: audioConfig } = chunks[0];
  const { lastFrame: lastFrameTime, frames: frameCount } = chunks.at(-1);
  const frameDurationMs = frameCount > 1 ? lastFrameTime / (frameCount - 1) : 1;
  const info = encodeElements({
    timestampScale: NANOSECONDS_PER_MS,
    duration: encodeFloat64(lastFrameTime + frameDurationMs),
    muxingApp: "faceflow",
    writingApp: "faceflow",
  });
  const metadata = [...encodeElement("info", info), ...encodeTracks(frameSize, audioConfig, frameDurationMs)];
  // The size of the cues does not depend on the offsets in them.
  const firstClusterOffset = countBytes(metadata) + countBytes(encodeCues(chunks, 0));
  const cues = new Blob(encodeCues(chunks, firstClusterOffset));
  const clusters = chunks.map((chunk) => chunk.cluster);
  const header = encodeElement("header", encodeElements({ docType: "webm", docTypeVersion: 4, docTypeReadVersion: 2 }));
  const segment = encodeElement("segment", metadata, cues, clusters);
  return new Blob([...header, ...segment], { type: "video/webm" });
}
