"""Optical flow between face crops."""

FLOW_METHOD_LABELS = {"dis": "DIS", "farneback": "Farneback", "tvl1": "TV-L1", "liteflownet": "LiteFlowNet"}
