"""Quantize each channel's intensity into K-Means levels."""

import numpy as np

MAX_ITERATIONS = 1000


def compute_level_edges(values: np.ndarray, level_count: int) -> np.ndarray:
    """Return the edges between the K-Means clusters of each channel, shape (channel_count, level_count - 1).

    `values` has shape (frame_count, channel_count). A value's level is the number of edges below it, so level 0 is
    rest. Lloyd's algorithm starts from evenly spaced quantiles of the distinct values, which needs no seed. In one
    dimension a cluster is a run of the sorted values, so an iteration costs a binary search and no pass over frames.
    """
    frame_count, channel_count = values.shape
    sorted_values = np.sort(np.ascontiguousarray(values.T), axis=1)
    is_distinct = np.ones(sorted_values.shape, bool)
    is_distinct[:, 1:] = sorted_values[:, 1:] != sorted_values[:, :-1]

    # The distinct values of all channels end to end, with the count and the sum of the frames before each.
    cumulative_counts = np.flatnonzero(is_distinct)
    distinct_values = sorted_values.ravel()[cumulative_counts].astype(float)
    value_channels = cumulative_counts // frame_count
    cumulative_counts = np.append(cumulative_counts, sorted_values.size)
    cumulative_sums = np.r_[0, np.cumsum(distinct_values * np.diff(cumulative_counts))]

    # Complex numbers sort by their real part first, so one search serves all channels.
    search_keys = value_channels + 1j * distinct_values
    channel_indices = np.arange(channel_count)[:, None]
    starts = np.searchsorted(value_channels, channel_indices)
    stops = np.searchsorted(value_channels, channel_indices, side="right")
    quantile_offsets = ((stops - starts) * (np.arange(level_count) + 0.5) / level_count).astype(int)
    centers = distinct_values[starts + quantile_offsets]
    cluster_bounds = np.hstack([np.repeat(starts, level_count, axis=1), stops])
    for _ in range(MAX_ITERATIONS):
        edges = (centers[:, 1:] + centers[:, :-1]) / 2
        inner_bounds = np.searchsorted(search_keys, channel_indices + 1j * edges, side="right")
        if (inner_bounds == cluster_bounds[:, 1:-1]).all():
            break
        cluster_bounds[:, 1:-1] = inner_bounds
        cluster_sizes = np.diff(cumulative_counts[cluster_bounds])
        cluster_means = np.diff(cumulative_sums[cluster_bounds]) / np.maximum(cluster_sizes, 1)
        centers = np.where(cluster_sizes > 0, cluster_means, centers)

    # In a channel with at most `level_count` distinct values, each value is one level.
    for channel_index in np.flatnonzero(stops - starts <= level_count):
        channel_values = distinct_values[starts[channel_index, 0] : stops[channel_index, 0]]
        midpoints = (channel_values[1:] + channel_values[:-1]) / 2
        edges[channel_index] = np.r_[midpoints, np.full(level_count - len(channel_values), np.inf)]
    return edges
