"""The captions that several studies share."""

TRAINING_CAPTION = "Each fold's training, epoch by epoch. A dot marks the epoch whose weights were kept."
