"""The `paper` method's features: Micron-BERT (Nguyen et al. 2023). This module does not import torch."""

from typing import NamedTuple


class NetworkSize(NamedTuple):
    """The dimensions of a Micron-BERT."""

    image_pixels: int
    width: int  # of a token
    block_count: int  # of the encoder, and of the decoder
    patch_pixels: int = 8
    head_count: int = 4

    @property
    def grid_size(self) -> int:
        """The number of patches along each side of an image."""
        return self.image_pixels // self.patch_pixels


NETWORK_SIZES = {
    "small": NetworkSize(image_pixels=64, width=64, block_count=2),
    "published": NetworkSize(image_pixels=224, width=512, block_count=4),
}
MAX_PAIRS_PER_EPOCH = 4096  # drawn anew for each epoch
