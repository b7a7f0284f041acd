"""Print the seconds of one training step of the published ConvLSTM in Keras, on one core.

Usage: keras_peer.py IMAGE_SIZE BATCH_SIZE
"""

import sys
import time

import numpy as np
import tensorflow as tf
from keras import Sequential, layers

CLIP_FRAMES = 40
FILTER_COUNTS = (20, 10, 5)
REPEAT_COUNT = 3


def build_network(image_size: int) -> Sequential:
    network = Sequential([layers.Input((CLIP_FRAMES, image_size, image_size, 2))])
    for filter_count in FILTER_COUNTS:
        is_last = filter_count == FILTER_COUNTS[-1]
        network.add(layers.ConvLSTM2D(filter_count, 3, padding="same", return_sequences=not is_last))
        network.add(layers.BatchNormalization())
        network.add(layers.MaxPooling2D() if is_last else layers.MaxPooling3D((1, 2, 2)))
    for layer in (layers.Flatten(), layers.Dense(512, "relu"), layers.Dropout(0.5), layers.Dense(1, "sigmoid")):
        network.add(layer)
    network.compile("adam", "binary_crossentropy")
    return network


def main() -> None:
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    image_size, batch_size = map(int, sys.argv[1:])
    network = build_network(image_size)
    clips = np.random.default_rng(0).random((batch_size, CLIP_FRAMES, image_size, image_size, 2), np.float32)
    durations = []
    for _ in range(1 + REPEAT_COUNT):
        start = time.perf_counter()
        network.train_on_batch(clips, np.ones(batch_size))
        durations.append(time.perf_counter() - start)
    print(min(durations[1:]))  # the first step compiles the graph


if __name__ == "__main__":
    main()
