"""The code for a card, without one: NVIDIA's assembler takes it, and a processor runs its source.

Both need a process without numba's bounds checks, whose exceptions no card could raise.
"""

import ctypes
import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
from helpers import ROOT, FirstLegal, python
from llvmlite import binding as llvm

from fourkind_agents.bots.specs import Bots
from fourkind_agents.training.environment import TrainingEnv
from fourkind_agents.training.settings import Settings
from fourkind_env import InputError
from fourkind_env.batch import device
from fourkind_env.engine import cuda
from fourkind_env.selfplay import SelfPlayEnv

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs ptxas")]


class PretendLauncher:
    """Calls a thread's code for each thread of the grid, with the launch's parameters.

    A processor, like a card, faults at a vector that is less aligned than the code says.
    """

    made = 0
    is_faulty = False

    def __init__(self, code, _):
        self.ptx = TO_PTX(code.decode()).decode()
        PretendLauncher.made += 1
        Path(f"{self.made}.ptx").write_text(self.ptx)
        code = code.decode().replace("define ptx_kernel", "define")
        code = re.sub(r"call i32 @llvm.nvvm.read.ptx.sreg.(\w+).x\(\)", r"load i32, ptr @\1", code)
        code += "\n".join(f"@{name} = global i32 0" for name in ("ctaid", "ntid", "tid"))
        machine = llvm.Target.from_default_triple().create_target_machine(
            llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), jit=True
        )
        self.engine = llvm.create_mcjit_compiler(llvm.parse_assembly(code), machine)
        self.engine.finalize_object()

    def launch(self, values):
        parameters = re.search(rf"\.entry {cuda.ENTRY}\((.*?)\)", self.ptx, re.DOTALL)[1]
        assert re.findall(r"\.param \.[ub](\d+)", parameters) == ["64"] * len(values)
        kind = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(values))
        entry = kind(self.engine.get_function_address(cuda.ENTRY))
        block, size, thread = (
            ctypes.c_int32.from_address(self.engine.get_global_value_address(name))
            for name in ("ctaid", "ntid", "tid")
        )
        size.value = 64
        for block.value in range(-(-values[0] // 64)):
            for thread.value in range(self.is_faulty, 64):
                entry(*values)


def play_on_a_pretend_card():
    """Each reset holds the kernel to the processor's for 40 steps."""
    rivals = {"self": 1, "style:any": 1, "random": 1, "counter": 1, "legend": 1, "master": 1}
    for compact in (False, True):
        for players in (1, 2, 3, 4):
            env = SelfPlayEnv(70, players, 9, compact=compact, opponents=rivals, device="cpu")
            env.reset(seed=0)
    TrainingEnv(Settings(num_envs=70), Bots(), FirstLegal(), 0, torch.device("cpu"), True)
    PretendLauncher.is_faulty = True
    with pytest.raises(InputError, match="does not play as the processor does"):
        SelfPlayEnv(4, device="cpu").reset()


def test_every_kernel_plays_right_and_assembles_with_no_call_to_the_outside(tmp_path):
    settings = {"NUMBA_BOUNDSCHECK": "0", "PYTHONPATH": str(ROOT / "tests")}
    python(__file__, cwd=tmp_path, env=os.environ | settings)
    kernels = sorted(tmp_path.glob("*.ptx"))
    assert len(kernels) == 4  # a step in each view, the hands, and the critic's facts
    package = importlib.metadata.distribution("nvidia-cuda-nvcc-cu12")
    ptxas = package.locate_file("nvidia/cuda_nvcc/bin/ptxas")
    for path in kernels:
        assert ".extern" not in path.read_text()
        for card in ("sm_75", "sm_90"):
            subprocess.run([ptxas, f"-arch={card}", path, "-o", os.devnull], check=True)


if __name__ == "__main__":
    TO_PTX = cuda._to_ptx
    with (
        mock.patch.object(cuda, "is_card", bool),
        mock.patch.object(device, "is_card", bool),
        mock.patch.object(cuda, "_Launcher", PretendLauncher),
        mock.patch.object(cuda, "_to_ptx", str.encode),
        mock.patch.object(cuda, "cached_beside", lambda kernel, key, make: make()),
    ):
        play_on_a_pretend_card()
