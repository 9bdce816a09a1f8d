"""The app under ZeroGPU's rules, with the CPU standing in for the GPU.

Every call runs in a newly forked process, on a new thread, with pickled arguments and results.
Each is logged to the file $GPU_LOG; a visitor with a photo named "quota" has none left.
"""

import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import gradio as gr
import torch

from counting.web.app import serve
from counting.web.zerogpu import WorkerContext, ZeroGpuRuntime


def forking_gpu(duration):
    def decorate(task):
        def work(arguments, pipe):
            pipe.send(ThreadPoolExecutor().submit(task, *pickle.loads(arguments)).result())

        def call(detect, photo, options):
            if "quota" in photo.name:
                raise gr.Error("You have exceeded your GPU quota. <a href='x'>Sign in</a>")
            with open(os.environ["GPU_LOG"], "a") as log:
                print(duration(detect, photo, options), file=log)
            ours, theirs = multiprocessing.Pipe()
            worker = multiprocessing.get_context("fork").Process(
                target=work, args=(pickle.dumps((detect, photo, options)), theirs)
            )
            worker.start()
            theirs.close()
            result = ours.recv()
            worker.kill()
            return result

        return call

    return decorate


def encode_unless_too_large(context, photo, *arguments, encode=WorkerContext.encode):
    if "memory" in photo.name:
        raise torch.OutOfMemoryError
    return encode(context, photo, *arguments)


if __name__ == "__main__":
    WorkerContext.encode = encode_unless_too_large
    serve(runtime=ZeroGpuRuntime(forking_gpu, "cpu", placed=()))
