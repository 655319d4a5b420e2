"""What counts as the state of each kind of Python object, and what is no part of a model."""

import asyncio
import contextvars
import copyreg
import hashlib
import itertools
import logging
import re
import socket
import ssl
import sys
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType
from typing import Any

import numpy as np

# These steer or report a call, and shape no reply.
PLUMBING = (
    *(type(threading.Lock()), type(threading.RLock()), threading.Thread, threading.local, ThreadPoolExecutor),
    *(logging.Logger, socket.socket, ssl.SSLContext, asyncio.AbstractEventLoop, contextvars.ContextVar),
    *(MemberDescriptorType, GetSetDescriptorType),
)
# A key may be renewed, and even its digest should not be stored.
_SECRET_NAME = re.compile(
    r"(?:api_?key|password|(?:client|api)_secret|(?:access|auth|api|hf)_?token|^authorization)$", re.IGNORECASE
)
# transformers and scikit-learn keep the id() or hash() of an object, which differs in each process.
_ADDRESS_NAME = re.compile(r"_\w+_(?:id|hash)")
_MAX_NAME_LENGTH = 40


def array_contents(value: Any) -> list[str] | None:
    """Return the type, shape and digest of a numpy array or a torch tensor, and None for anything else."""
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        raw = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
    elif type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
        raw = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    else:
        return None
    return [str(value.dtype), str(tuple(value.shape)), hashlib.sha256(raw).hexdigest()]


def state_of(value: Any, *, is_own: bool) -> list[object]:
    """Return the values that an object is made of, or raise if it keeps them to itself."""
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, weakref.ref):
        return [value()]
    if isinstance(value, itertools.count):
        return [repr(value)]
    attributes = getattr(value, "__dict__", None)
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        refusers = (getattr(type(value), name) for name in ("__reduce_ex__", "__reduce__", "__getstate__"))
        if not attributes or not any(isinstance(each, FunctionType) for each in refusers):
            raise
        return [type(value), attributes]
    # A name stands for a wrapped function, which is among the attributes.
    if isinstance(reduced, str):
        return [reduced, attributes]
    # A user's object may leave its weights out of a pickle.
    pieces = [list(each) if isinstance(each, Iterator) else each for each in reduced]
    return [type(value), attributes if is_own else None, *pieces]


def is_incidental(name: object, value: object) -> bool:
    if type(name) is not str or len(name) > _MAX_NAME_LENGTH:
        return False
    if type(value) is int:
        return abs(value) >= 2**32 and bool(_ADDRESS_NAME.fullmatch(name))
    return type(value) is str and bool(_SECRET_NAME.search(name))
