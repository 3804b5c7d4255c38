"""Importing large files of VTune, perf and AMD's GPU profilers: time must grow linearly, and memory
stay within 3 times the size."""

from functools import partial
from pathlib import Path
from typing import Callable, Dict, Iterator, Tuple

import harness
import measure

MEGABYTES = 50
Lines = Callable[[int], Iterator[str]]


def vtune_hotspots(rows: int) -> Iterator[str]:
    parts = ("Effective Time", "Effective Time:Idle", "Effective Time:Poor", "Effective Time:Ok",
             "Effective Time:Ideal", "Effective Time:Over", "Spin Time", "Overhead Time")
    yield ("Function,CPU Time," + "".join(f"CPU Time:{part}," for part in parts) +
           "Module,Function (Full),Source File,Start Address\n")
    for row in range(rows):
        seconds, name = (row % 997 + 1) / 1000, f"mesh::Grid::relax_{row}"
        yield (f'{name},{seconds:.6f},{seconds:.6f},0.0,{seconds:.6f},0.0,0.0,0.0,0.0,0.0,'
               f'libmesh{row % 50}.so,"{name}(double*, int)",grid{row % 900}.cpp,{0x400000 + 64 * row:#x}\n')


def perf_script(rows: int) -> Iterator[str]:
    for row in range(rows):
        frames = "".join(f"\t{0x401000 + level:16x} step_{level}_{row >> 2 * level & 7}+0x1c (/opt/mesh/app)\n"
                         for level in range(8))
        yield f"app {700 + row % 16} {100 + row / 1000:.6f}:    1001001 cpu-clock:u: \n{frames}\n"


def kernel_trace(rows: int) -> Iterator[str]:
    yield ('"Kind","Agent_Id","Queue_Id","Thread_Id","Dispatch_Id","Kernel_Name","Start_Timestamp",'
           '"End_Timestamp","VGPR_Count","Workgroup_Size_X","Grid_Size_X"\n')
    for row in range(rows):
        start = 10 ** 15 + 9000 * row
        yield (f'"KERNEL_DISPATCH","Agent 2",1,70,{row},"void relax<{row % 200}>(double*, int)",'
               f"{start},{start + 4000},32,256,65536\n")


def opencl_trace(rows: int) -> Iterator[str]:
    yield f"TraceFileVersion=3.2\n=====ocl API Trace Output=====\n70\n{2 * rows}\n"
    for _ in range(rows):
        yield ("CL_SUCCESS = clSetKernelArg ( 0x55d0c0de1000;0;8;[0x55d0c0de2000] )\n"
               "CL_SUCCESS = clEnqueueNDRangeKernel ( 0x55d0c0de3000;0x55d0c0de1000;1;NULL;[4096];[64];0;NULL;NULL )\n")
    yield f"=====ocl Timestamp Output=====\n70\n{2 * rows}\n"
    for row in range(rows):
        at = 10 ** 15 + 9000 * row
        yield (f"38   clSetKernelArg   {at}   {at + 100}\n"
               f"60   clEnqueueNDRangeKernel   {at + 200}   {at + 900}   4592   CL_COMMAND_NDRANGE_KERNEL   "
               f"{at + 300}   {at + 400}   {at + 1000}   {at + 5000}   0   0x55d0c0de3000   0   0x55d0c0de4000   "
               f"gfx900   0x55d0c0de1000   relax_{row % 200}   {{4096}}   {{64}}\n")


KINDS: Dict[str, Tuple[str, Lines]] = {
    "VTune hotspots": ("vtune", vtune_hotspots), "perf script": ("perf", perf_script),
    "rocprofv3 kernel trace": ("amd-gpu", kernel_trace), ".atp trace": ("amd-gpu", opencl_trace)}


def write(path: Path, lines: Lines, megabytes: int) -> float:
    """Writes about that much, and returns the true size in MB."""
    with path.open("w") as file:
        file.writelines(lines((megabytes << 20) * 1000 // sum(map(len, lines(1000)))))
    return path.stat().st_size / (1 << 20)


def import_cost(path: Path) -> measure.Cost:
    with measure.sandbox() as box:
        return measure.run(box, [harness.PROFMUX, "import", str(path)])


def main() -> None:
    measure.heading("Importing files of VTune, perf and AMD's GPU profilers")
    for name, (plugin, lines) in KINDS.items():
        if not (harness.BUILD / f"plugins/{plugin}.so").exists():
            print(f"{name}: skipped, as the {plugin} plugin was not built")
            continue
        with measure.sandbox() as box:
            large_mb = write(box.dir / "large", lines, MEGABYTES)
            small_mb = write(box.dir / "small", lines, MEGABYTES // 10)
            costs = measure.in_turn(3, {size: partial(import_cost, box.dir / size)
                                        for size in ("large", "small")})
        large, small = costs["large"], costs["small"]
        measure.show(f"{name}, {large_mb:.0f} MB: time", large.seconds, "s")
        measure.show(f"{name}: time per byte, over that of a tenth",
                     (large.seconds / large_mb) / (small.seconds / small_mb), "x", at_most=1.5)
        measure.show(f"{name}: peak memory over its size", large.peak_mb / large_mb, "x", at_most=3)


if __name__ == "__main__":
    main()
