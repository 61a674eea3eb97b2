"""Stands in for the `spaces` package: each call runs in a new forked worker, and only pickled data crosses."""

import functools
import inspect
import multiprocessing
import os
import pickle
from pathlib import Path

import gradio as gr
import torch

torch.set_num_threads(1)  # OpenMP's threads do not survive a fork; on ZeroGPU the work is on the GPU
forked = False


def _in_worker(task, streams, arguments):
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def work():
        global forked
        forked = True
        try:
            args, kwargs = pickle.loads(arguments)
            for value in task(*args, **kwargs) if streams else [task(*args, **kwargs)]:
                sender.send_bytes(pickle.dumps(value))
        except Exception as error:
            sender.send_bytes(pickle.dumps(RuntimeError(f"ZeroGPU worker error: {error!r}")))

    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    sender.close()
    try:
        while True:
            if isinstance(value := pickle.loads(receiver.recv_bytes()), RuntimeError):
                raise value
            yield value
    except EOFError:
        return
    finally:
        worker.kill()


def _reserve(task, seconds):
    """The visitor's quota is the number in the file $QUOTA_FILE."""
    asked, left = round(1.5 * seconds), int(Path(os.environ["QUOTA_FILE"]).read_text())
    if asked > left:
        message = f"You have exceeded your GPU quota ({asked}s requested vs. {left}s left). Try again in 1:00:00"
        raise gr.Error(message, title="ZeroGPU quota exceeded", print_exception=False)
    print(f"GPU call: {task.__module__}.{task.__name__} for {seconds} s", flush=True)


def GPU(duration):
    def decorate(task):
        streams = inspect.isgeneratorfunction(task)

        @functools.wraps(task)
        def call(*args, **kwargs):
            if forked:
                return task(*args, **kwargs)
            _reserve(task, duration(*args, **kwargs) if callable(duration) else duration)
            values = _in_worker(task, streams, pickle.dumps((args, kwargs)))
            return values if streams else next(values)

        return call

    return decorate
