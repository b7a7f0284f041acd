"""Micron-BERT's five parts: patch swapping, the encoder, Patch of Interest, Diagonal Micro-Attention and the decoder.

The layers' attribute names are keys in saved models.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from faceflow.studies.ados.methods.micron_bert import NetworkSize

MIN_SWAPPED_FRACTION = 0.45  # of the patches
CROP_FRACTION = 0.75  # of an image's side
POOLED_GRID_SIZE = 4


def draw_swap_mask(grid_size: int, rng: np.random.Generator) -> np.ndarray:
    """Return a mask, shape (grid_size**2,), of random rectangles that cover about half of the patches."""
    mask = np.zeros((grid_size, grid_size), bool)
    while mask.mean() < MIN_SWAPPED_FRACTION:
        height, width = rng.integers(max(1, grid_size // 6), grid_size // 2 + 1, 2)
        top = rng.integers(grid_size - height + 1)
        left = rng.integers(grid_size - width + 1)
        mask[top : top + height, left : left + width] = True
    return mask.ravel()


def compute_position_encoding(grid_size: int, width: int) -> Tensor:
    """Return the sinusoidal encoding of each patch's row and column, shape (grid_size, grid_size, width)."""
    angles = torch.arange(grid_size)[:, None] * 1e4 ** -torch.linspace(0, 1, width // 4)
    encoding = torch.cat([angles.sin(), angles.cos()], dim=1)
    row_encoding = encoding[:, None].expand(-1, grid_size, -1)
    column_encoding = encoding[None].expand(grid_size, -1, -1)
    return torch.cat([row_encoding, column_encoding], dim=2)


class TransformerBlock(nn.Module):
    """A pre-norm transformer block."""

    def __init__(self, size: NetworkSize) -> None:
        super().__init__()
        width = size.width
        self.head_count = size.head_count
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the updated `tokens`, and the first token's attention logits for the others, averaged over heads."""
        query, key, value = self.qkv(tokens).unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        context = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = tokens + self.out(context)
        tokens = tokens + self.mlp(tokens)
        head_width = key.shape[3]
        first_token_logits = (query[:, :, :1] * key[:, :, 1:]).sum(3).mean(1) * head_width**-0.5
        return tokens, first_token_logits


class AttentionOutput(NamedTuple):
    """The encoder's output for an image. Both attention weights have a mean of 1 over the patches."""

    latents: Tensor  # (pairs, patches, width)
    interest_weights: Tensor  # (pairs, patches), the Patch of Interest
    diagonal_weights: Tensor  # (pairs, patches), Diagonal Micro-Attention
    f_dma: Tensor  # (pairs, patches, width), the values multiplied by both weights


class MicronBert(nn.Module):
    """Takes `pairs` of grayscale images, shape (pairs, 2, pixels, pixels): the onset frame, then the apex frame."""

    position_encoding: Tensor

    def __init__(self, size: NetworkSize) -> None:
        super().__init__()
        width = size.width
        self.patch_pixels = size.patch_pixels
        self.grid_size = size.grid_size
        self.register_buffer("position_encoding", compute_position_encoding(self.grid_size, width), persistent=False)
        self.embed = nn.Linear(size.patch_pixels**2, width)
        self.token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.encoder = nn.ModuleList(TransformerBlock(size) for _ in range(size.block_count))
        self.decoder = nn.ModuleList(TransformerBlock(size) for _ in range(size.block_count))
        self.norm = nn.LayerNorm(width)
        self.pixels = nn.Linear(width, size.patch_pixels**2)
        self.match = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width)

    def extract_patches(self, pairs: Tensor) -> Tensor:
        """Return patches of shape (2, pairs, rows, columns, pixels), standardized by each pair's onset frame."""
        pairs = pairs.float()
        standard_deviation, mean = torch.std_mean(pairs[:, :1], dim=(2, 3), keepdim=True)
        standardized = (pairs - mean) / (standard_deviation + 1)
        step = self.patch_pixels
        return standardized.unfold(2, step, step).unfold(3, step, step).flatten(4).transpose(0, 1)

    def encode_patches(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Return the latent vectors of `patches`, and the logits of the Patch of Interest."""
        row_count, column_count = patches.shape[1:3]
        tokens = (self.embed(patches) + self.position_encoding[:row_count, :column_count]).flatten(1, 2)
        tokens = torch.cat([self.token.expand(len(tokens), -1, -1), tokens], dim=1)
        for block in self.encoder:
            tokens, interest_logits = block(tokens)
        return self.norm(tokens[:, 1:]), interest_logits

    def compute_attention(self, swapped: Tensor, reference: Tensor) -> AttentionOutput:
        """Attend with queries and values from the `swapped` patches, and keys from the `reference` patches.

        A patch's diagonal weight is proportional to the squared distance between its query and its key. The diagonal
        of a row-wise softmax would be highest where a patch matches itself, which is where nothing moved.
        """
        latents, interest_logits = self.encode_patches(swapped)
        keys, _ = self.encode_patches(reference)
        distances = self.match(latents - keys).square().mean(dim=2) + 1e-9
        interest_weights = interest_logits.softmax(1) * interest_logits.shape[1]
        diagonal_weights = distances / distances.mean(dim=1, keepdim=True)
        f_dma = self.value(latents) * (interest_weights * diagonal_weights)[..., None]
        return AttentionOutput(latents, interest_weights, diagonal_weights, f_dma)

    def compute_features(self, pairs: Tensor) -> Tensor:
        """Return F_DMA with every patch swapped, average-pooled to a 4 x 4 grid, shape (pairs, 16 * width)."""
        onset, apex = self.extract_patches(pairs)
        f_dma = self.compute_attention(apex, onset).f_dma
        feature_maps = f_dma.transpose(1, 2).unflatten(2, (self.grid_size, self.grid_size))
        return functional.avg_pool2d(feature_maps, self.grid_size // POOLED_GRID_SIZE).flatten(1)

    def compute_losses(self, pairs: Tensor, swap_masks: Tensor) -> dict[str, Tensor]:
        """Return the total `loss`, and its reconstruction term under its name in training.tsv, `rebuilding`.

        The decoder reconstructs the onset frame after the patches in `swap_masks` were replaced by the apex frame's.
        """
        onset, apex = self.extract_patches(pairs)
        swapped = torch.where(swap_masks.view(*onset.shape[:3], 1), apex, onset)
        attention = self.compute_attention(swapped, onset)
        tokens = attention.latents + attention.f_dma + self.position_encoding.flatten(0, 1)
        for block in self.decoder:
            tokens, _ = block(tokens)
        reconstruction_loss = functional.mse_loss(self.pixels(tokens), onset.flatten(1, 2))
        agreement_loss = self._compute_agreement_loss(swapped, attention.interest_weights)
        return {"loss": reconstruction_loss + agreement_loss, "rebuilding": reconstruction_loss}

    def _compute_agreement_loss(self, patches: Tensor, interest_weights: Tensor) -> Tensor:
        """Return the KL divergence between the Patch of Interest of the full image and that of a random crop."""
        crop_size = round(CROP_FRACTION * self.grid_size)
        top, left = torch.randint(self.grid_size - crop_size + 1, (2,)).tolist()
        rows = slice(top, top + crop_size)
        columns = slice(left, left + crop_size)
        weight_grid = interest_weights.view(-1, self.grid_size, self.grid_size)
        image_logits = weight_grid[:, rows, columns].flatten(1).clamp(1e-12).log()
        _, crop_logits = self.encode_patches(patches[:, rows, columns])
        return functional.kl_div(
            crop_logits.log_softmax(1), image_logits.log_softmax(1), reduction="batchmean", log_target=True
        )
