"""The ways to make one vector from many pieces. Free of torch, so that forms and runs can name them."""

from typing import Literal

Pooling = Literal["mean", "first", "last", "sentence"]
