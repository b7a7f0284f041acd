"""Dense optical flow estimators."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from faceflow.flow.liteflownet import create_liteflownet_estimator

# From two grayscale images to their flow, shape (height, width, 2): pixels to the right, and down.
FlowEstimator = Callable[[np.ndarray, np.ndarray], np.ndarray]


def create_dis_estimator() -> FlowEstimator:
    """Return dense inverse search (Kroeger et al. 2016), at half the images' resolution."""
    solver = cv2.DISOpticalFlow.create()
    solver.setFinestScale(1)
    solver.setPatchSize(8)
    solver.setPatchStride(6)
    solver.setGradientDescentIterations(4)
    solver.setUseMeanNormalization(False)
    solver.setVariationalRefinementIterations(3)
    solver.setVariationalRefinementAlpha(10)
    return lambda first_image, second_image: solver.calc(first_image, second_image, None)  # type: ignore[call-overload]


def create_farneback_estimator() -> FlowEstimator:
    """Return Farneback's method with the settings of the source papers."""
    return lambda first_image, second_image: cv2.calcOpticalFlowFarneback(
        first_image,
        second_image,
        None,
        pyr_scale=0.5,
        levels=3,
        winsize=15,
        iterations=3,
        poly_n=5,
        poly_sigma=1.2,
        flags=0,
    )


def create_tvl1_estimator() -> FlowEstimator:
    """Return dual TV-L1 with OpenCV's defaults."""
    solver = cv2.optflow.DualTVL1OpticalFlow.create()
    return lambda first_image, second_image: solver.calc(first_image, second_image, None)  # type: ignore[call-overload]


OPENCV_ESTIMATOR_FACTORIES = {
    "dis": create_dis_estimator,
    "farneback": create_farneback_estimator,
    "tvl1": create_tvl1_estimator,
}


def create_flow_estimator(method: str, settings: dict[str, Any]) -> FlowEstimator:
    """Return the estimator for `method`. LiteFlowNet needs `checkpoint` and `python` in `settings["liteflownet"]`."""
    if method == "liteflownet":
        network_settings = settings["liteflownet"]
        return create_liteflownet_estimator(network_settings["checkpoint"], network_settings["python"])
    return OPENCV_ESTIMATOR_FACTORIES[method]()
