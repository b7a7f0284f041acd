"""The `paper` spotter: SOFTNet (Liong, See and Wong 2021)."""
