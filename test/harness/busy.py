"""Joins a scheduler as a worker, and keeps it busy with tasks that sleep, so that the plots move."""

import asyncio
import random
import sys
import time

from distributed import Client, Worker


def load(part):
    time.sleep(random.uniform(0.1, 0.4))
    return bytes(2_000_000)


def transform(data):
    time.sleep(random.uniform(0.1, 0.3))
    return len(data)


def combine(sizes):
    time.sleep(0.3)
    return sum(sizes)


async def main(scheduler):
    worker = Worker(scheduler, nthreads=4, memory_limit="1GiB", host="127.0.0.1", dashboard_address="127.0.0.1:0")
    async with worker, Client(scheduler, asynchronous=True) as client:
        print("busy", flush=True)
        while True:
            parts = client.map(load, range(40), pure=False)
            await client.submit(combine, client.map(transform, parts))


asyncio.run(main(sys.argv[1]))
