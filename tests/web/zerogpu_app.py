"""The app under the real `spaces` package, with the CPU standing in for the GPU."""

import spaces

# isort: split
import torch

from counting.web.app import serve
from counting.web.zerogpu import WorkerContext, ZeroGpuRuntime


def encode_unless_too_large(context, photo, *arguments, encode=WorkerContext.encode):
    if "memory" in photo.name:
        raise torch.OutOfMemoryError
    return encode(context, photo, *arguments)


if __name__ == "__main__":
    spaces.zero.torch.init = spaces.zero.torch.move = lambda *_, **__: None  # these need a card
    WorkerContext.encode = encode_unless_too_large
    serve(runtime=ZeroGpuRuntime(spaces.GPU, "cpu", placed=()))
