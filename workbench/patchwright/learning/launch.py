"""Forming a team: from torchrun's processes, or by starting helpers on this machine."""

import multiprocessing
import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from patchwright.errors import PatchwrightError
from patchwright.learning.team import LostContact, Team, talking
from patchwright.processes import take_orders, torchrun_place


def in_team[T](work: Callable[[Team], T], helpers_work: Callable[[Team], T], *, processes: int) -> T:
    """Do `work` here. Helpers get `helpers_work` by pickle, and have ended when this returns."""
    if place := torchrun_place():
        with _joined(Team(*place)) as team:
            return work(team)
    if processes == 1:
        return work(Team())
    context, helpers = multiprocessing.get_context("spawn"), []
    threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory(prefix="patchwright-") as scratch:
        meeting = Path(scratch, "meeting")
        try:
            for _ in range(1, processes):
                ours, theirs = context.Pipe()
                helpers.append((context.Process(target=take_orders, args=(theirs,), daemon=True), ours))
                with theirs:
                    helpers[-1][0].start()
            for rank, (_, pipe) in enumerate(helpers, 1):
                pipe.send(partial(_help, helpers_work, Team(rank, processes, rank, processes), meeting))
            for _, pipe in helpers:  # The meeting would wait half an hour for one that has failed to start.
                pipe.recv()
            with _joined_here(Team(0, processes, 0, processes), meeting) as team:
                return work(team)
        except (LostContact, EOFError, ConnectionError) as error:
            raise _why_lost(helpers) from error
        finally:
            torch.set_num_threads(threads)
            for process, pipe in helpers:
                if process.pid:
                    process.kill()  # It has nothing to save.
                    process.join()
                pipe.close()


def _why_lost(helpers: list[tuple[Any, Connection]]) -> PatchwrightError:
    for _, pipe in helpers:
        with suppress(EOFError, OSError):
            if pipe.poll(1) and isinstance(error := pipe.recv(), PatchwrightError):
                return error
    codes = [process.exitcode for process, _ in helpers if process.join(1) or process.exitcode]
    return PatchwrightError(
        "Training",
        f"one of its processes ended unexpectedly{f' with exit code {codes[0]}' if codes else ''}",
        "The system may be short of memory. A script must train under 'if __name__ == \"__main__\":'.",
    )


def _help(work: Callable[[Team], object], team: Team, meeting: Path, leader: Connection) -> None:
    leader.send(None)
    with suppress(LostContact), _joined_here(team, meeting):
        try:
            work(team)
        except LostContact:
            raise
        except PatchwrightError as error:
            leader.send(PatchwrightError(error.subject, error.cause, error.remedy))


@contextmanager
def _joined_here(team: Team, meeting: Path) -> Iterator[Team]:
    """The members share the cores, and listen on the loopback interface alone."""
    torch.set_num_threads(max(1, torch.get_num_threads() // team.size))
    loopback = next((name for _, name in socket.if_nameindex() if name in ("lo", "lo0")), None)
    names = [name for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME") if loopback and name not in os.environ]
    os.environ.update(dict.fromkeys(names, loopback or ""))
    try:
        with _joined(team, store=dist.FileStore(str(meeting), team.size)):  # type: ignore[attr-defined]
            yield team
    finally:
        for name in names:
            del os.environ[name]


@contextmanager
def _joined(team: Team, **where: Any) -> Iterator[Team]:
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and dist.is_nccl_available() else "gloo"
    if dist.is_initialized():  # By the caller's own script.
        yield team
        return
    with talking():
        dist.init_process_group(backend, rank=team.rank, world_size=team.size, **where)
    try:
        yield team
    finally:
        dist.destroy_process_group()
