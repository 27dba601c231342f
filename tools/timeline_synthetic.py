"""Writes synthetic traces of any size, for timeline_scale.py."""

import sqlite3
from contextlib import closing
from pathlib import Path

LIMIT, CALL_NS, BETWEEN_NS, KERNEL_NS = 700, 6000, 4000, 50_000
LAUNCHES_IN_RANGE, KERNEL_NAMES = 100, 50
PROCESS = 1 << 48 | 100 << 24

# One thread fills one stream. As in a real export, a driver call precedes each launch.
EXPORT = f"""
CREATE TEMP TABLE launch AS
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {{launches}})
SELECT i,
  max(i * {CALL_NS + BETWEEN_NS}, (i - {LIMIT}) * {KERNEL_NS} + {2 * CALL_NS + BETWEEN_NS}) AS t0,
  max(i * {CALL_NS + BETWEEN_NS}, (i - {LIMIT - 1}) * {KERNEL_NS} + {CALL_NS}) + {CALL_NS} AS t1
FROM n;
CREATE TABLE StringIds AS
  SELECT i AS id, 'name_' || i AS value FROM launch WHERE i < {KERNEL_NAMES}
  UNION ALL VALUES (1000, 'cudaLaunchKernel_v7000'), (1001, 'cuKernelGetName');
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS
  SELECT t0 - 900 * driver AS start, CASE WHEN driver THEN t0 - 700 ELSE t1 END AS end,
    driver AS eventClass, {PROCESS + 100} AS globalTid, 2 * i + 2 - driver AS correlationId,
    1000 + driver AS nameId
  FROM launch CROSS JOIN (SELECT 1 AS driver UNION ALL SELECT 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS
  SELECT i * {KERNEL_NS} + {CALL_NS + 1000} AS start, (i + 1) * {KERNEL_NS} + {CALL_NS} AS end,
    0 AS deviceId, 1 AS contextId, 7 AS streamId, 2 * i + 2 AS correlationId,
    {PROCESS} AS globalPid, i % {KERNEL_NAMES} AS demangledName, i % {KERNEL_NAMES} AS shortName
  FROM launch;
CREATE TABLE NVTX_EVENTS AS
  SELECT min(t0) AS start, max(t1) AS end, 59 AS eventType, 'step' AS text,
    {PROCESS + 100} AS globalTid, NULL AS textId
  FROM launch GROUP BY i / {LAUNCHES_IN_RANGE};
"""

# Events as PyTorch lays them out.
HOST = """  {{
    "ph": "X", "cat": "{}", "name": "{}", "pid": 984, "tid": {},
    "ts": {:.3f}, "dur": {:.3f},
    "args": {{
      "External id": {id}, "cbid": 211, "correlation": {id}
    }}
  }},
"""
KERNEL = """  {{
    "ph": "X", "cat": "kernel", "name": "void at::native::vectorized_elementwise_kernel<{}, \
at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, float)", "pid": 0, "tid": 7,
    "ts": {:.3f}, "dur": 5.125,
    "args": {{
      "External id": {id}, "queued": 0, "device": 0, "context": 1, "stream": 7,
      "correlation": {id}, "registers per thread": 32, "shared memory": 0,
      "blocks per SM": 0.007576, "grid": [1, 1, 1], "block": [128, 1, 1]
    }}
  }},
"""
FLOW = """  {{
    "ph": "{}", "id": {}, "pid": 984, "tid": 7, "ts": {:.3f},
    "cat": "ac2g", "name": "ac2g"
  }},
"""
STEP_US, EPOCH_US = 30, 7_356_539_677_123


def write_export(path: Path, launches: int) -> Path:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(EXPORT.format(launches=launches))
    return path


def write_pytorch(
    path: Path, launches: int, operators: int = 3, threads: int = 1, ranges: int = 0
) -> Path:
    """Each launch lies in so many operators. The threads take turns, and the ranges nest."""
    with path.open("w") as file:
        file.write('{"schemaVersion": 1, "traceEvents": [\n')
        for number in range(launches):
            now, thread, ids = EPOCH_US + STEP_US * number, number % threads, {"id": number + 1}
            if number % LAUNCHES_IN_RANGE == 0:
                step = f"ProfilerStep#{number // LAUNCHES_IN_RANGE}"
                length = STEP_US * LAUNCHES_IN_RANGE
                file.write(HOST.format("user_annotation", step, thread, now, length, **ids))
            for depth in range(operators):
                name = f"aten::op_{(number + depth) % KERNEL_NAMES}"
                file.write(HOST.format("cpu_op", name, thread, now + depth, 25 - 2 * depth, **ids))
            file.write(
                HOST.format("cuda_runtime", "cudaLaunchKernel", thread, now + 8, 6.5, **ids)
                + FLOW.format("s", number + 1, now + 8)
                + KERNEL.format(number % KERNEL_NAMES, now + 16, **ids)
                + FLOW.format("f", number + 1, now + 16)
            )
        for number in range(ranges):
            inset = STEP_US * launches * number / ranges / 2
            times = (EPOCH_US + inset, STEP_US * launches - 2 * inset)
            name = f"range {number % KERNEL_NAMES}"
            file.write(HOST.format("user_annotation", name, number % threads, *times, id=0))
        file.write('  {"name": "Record Window End", "ph": "i"}\n], "traceName": "trace.json"}\n')
    return path
