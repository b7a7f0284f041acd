"""The published method: three ConvLSTM layers (Shi et al. 2015) on optical flow."""
