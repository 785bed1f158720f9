"""The processor, and how much of it this process may use."""

import os
import platform
import re
from pathlib import Path


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    # Virtual machines give one name to several generations, which the family and model tell apart.
    fields = dict(re.findall(r"(?m)^(model name|cpu family|model)\s*: (.+)$", text))
    if len(fields) < 3:
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
