"""From a recording to a tracked face: detection, landmarks, identity, crops, and their files."""
