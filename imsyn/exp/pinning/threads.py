"""How many threads a trial's libraries compute with. It changes the order of sums, and so results."""

from collections.abc import Mapping

from imsyn.core.machine import usable_cores

VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def thread_limit(env: Mapping[str, str]) -> str | None:
    return next((env[name] for name in VARIABLES if env.get(name, "").isdigit()), None)


def every_core() -> str:
    """How a run records that it set no limit, and left each library to its default."""
    return f"up to {usable_cores()}"


def thread_variables(threads: str) -> dict[str, str]:
    """The environment that gives a trial on this machine the threads that a run records."""
    return {} if threads == every_core() else dict.fromkeys(VARIABLES, threads.removeprefix("up to "))
