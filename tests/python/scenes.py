"""Programs whose stacks are known. Usage: scenes.py EXTENSION SECONDS SCENE..."""

import ctypes
import itertools
import os
import subprocess
import sys
import threading
import time
import zlib

LIBRARY, SECONDS = ctypes.CDLL(sys.argv[1]), float(sys.argv[2])


def rounds():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        yield


def spin():
    for _ in rounds():
        for number in range(3000):
            number *= number


def call_left():
    LIBRARY.c_left(10000)


def call_right():
    LIBRARY.c_right(10000)


def called_back():
    for _ in range(10):
        call_left()
        call_right()


def mixed():
    callback = ctypes.CFUNCTYPE(None)(called_back)
    for _ in rounds():
        LIBRARY.c_relay(callback)


def lines():
    for _ in rounds():
        cheap = 7
        (
            cheap
        )
        pow(cheap, 30000)  # the costly line


def compress():
    data = os.urandom(200000)
    for _ in rounds():
        zlib.compress(data)


def in_first_thread():
    spin()


def in_second_thread():
    spin()


def threads():
    both = [threading.Thread(target=work) for work in (in_first_thread, in_second_thread)]
    for thread in both:
        thread.start()
    for thread in both:
        thread.join()


def produce():
    yield spin()


def delegate():
    yield from produce()


def generators():
    list(delegate())


async def awaited():
    spin()


async def task():
    await awaited()


def coroutines():
    import asyncio
    asyncio.run(task())


def in_fork():
    spin()


def in_program():
    spin()


def children():
    if not os.fork():
        in_fork()
        os._exit(0)
    os.wait()
    subprocess.run([sys.executable, *sys.argv[:3], "in_program"], check=True)


class Reader:
    def __init__(self):
        spin()


class Writer:
    """A docstring that
class Misleading:
    looks like code."""

    @staticmethod
    def größe():
        spin()

    def __init__(
        self,
    ):
        def nested():
            spin()
        nested()


def namesakes():
    Reader()
    Writer()
    Writer.größe()
    (lambda: spin())()
    (lambda: spin())()


def descend(levels):
    return descend(levels - 1) if levels else spin()


def deep():
    descend(500)


def call_even(function):
    function()


def call_odd(function):
    function()


def churn():
    """Each function is freed before the next is made, which thus takes its place in memory."""
    for _, number in zip(rounds(), itertools.count(1000)):
        kind, space = ("even", "odd_")[number % 2], {}
        source = f"def made_{kind}{number}():\n    for i in range(20000): pass"
        exec(compile(source, f"made_{kind}{number}.py", "exec"), space)
        (call_even, call_odd)[number % 2](space.popitem()[1])


def nap():
    time.sleep(4 * SECONDS)


def late_nap():
    """The thread waits for the GIL before it has a frame, and falls asleep as soon as it has one."""
    thread = threading.Thread(target=nap)
    thread.start()
    spin()
    thread.join()


def serve():
    print("ready", flush=True)
    while True:
        spin()


def idle():
    print("ready", flush=True)
    sys.stdin.read()


for scene in sys.argv[3:]:
    globals()[scene]()
