"""The screen's weights, and their file: plain arrays, with no pickle and no text."""

import hashlib
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from agents.rating.builtin.features import FEATURES
from schemas.errors import UserError

SHIPPED = Path(__file__).with_name("weights.npz")
FORMAT = 1


class Weights(NamedTuple):
    features: NDArray[np.float16]
    bias: float
    """Includes the threshold: a passage alerts if its margin is above 0."""

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.features.tobytes() + repr(self.bias).encode()).hexdigest()[:8]


def save_weights(weights: Weights, path: Path) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, format=FORMAT, features=weights.features, bias=weights.bias)


def load_weights(path: Path) -> Weights:
    """Raises UserError."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT or arrays["features"].shape != (FEATURES,):
                raise UserError(f"{path} is from another release: run `neutrality train` again.")
            return Weights(arrays["features"], float(arrays["bias"]))
    except OSError as error:
        raise UserError(f"Cannot read the weights {path}: {error.strerror}.") from error
    except (BadZipFile, KeyError, ValueError) as error:
        raise UserError(f"{path} holds no weights that `neutrality train` wrote.") from error
