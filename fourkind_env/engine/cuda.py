"""Running a function of one table at every table: in a loop on a processor, or at once on a GPU.

For the GPU, llvmlite retargets the LLVM code that numba makes of the very same function to PTX. The
driver compiles that, so no toolkit is needed. Only ``_Launcher`` needs a card.
"""

import ctypes
import re
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import binding as llvm
from torch import Tensor

from ..support.errors import InputError, require_extra
from .compiling import cached_beside, compile_apart
from .simd import ALIGNED
from .table import TABLE

ENTRY = "run"
_THREADS_PER_BLOCK = 64
_OLDEST = {"cpu": "sm_75", "features": "+ptx70"}  # Turing, and the drivers of CUDA 11

_ENTRY_CODE = """
define ptx_kernel void @{entry}(i64 %count{parameters}) {{
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %size
  %number = add i32 %first, %thread
  %index = zext i32 %number to i64
  %result = alloca ptr
  %error = alloca ptr
  %inside = icmp slt i64 %index, %count
  br i1 %inside, label %work, label %done
work:
  call i32 @"{function}"(ptr %result, ptr %error, i64 %index{parameters})
  br label %done
done:
  ret void
}}
"""


class Scratch(tuple[Any, ...]):
    """Tensors that a function only thinks in. A card may leave other roundings there."""


class TableKernel:
    """``function(index, *arguments)`` for every index, on the device of the tensors.

    An argument is a contiguous tensor, an integer, None or a tuple of these. The function gets each
    tensor as an array. The first is the tables, as a row of bytes for each.

    Args:
        function: A compiled helper.
        loop: The kernel ``loop(count, *arguments)`` that calls it for each index on a processor.
    """

    def __init__(self, function: Callable[..., None], loop: Callable[..., None]) -> None:
        self._function, self._loop = function, loop
        self._launchers: dict[Any, _Launcher] = {}

    def __call__(self, *arguments: Any, is_trial: bool = False) -> None:
        """On a card, a trial and the first launch are held to the processor's results."""
        device = arguments[0].device
        if any(it.device != device or not it.is_contiguous() for it in _tensors_in(arguments)):
            raise InputError(f"a kernel takes only contiguous tensors on its own device, {device}")
        if is_card(device):
            self._launch(device, arguments, is_trial)
        elif device.type == "cpu":  # "meta" has no numbers to work on.
            self._loop(len(arguments[0]), *_as_arrays(arguments))

    def ptx(self, *arguments: Any) -> bytes:
        """The code for arguments of these types."""
        empty = _mapped(arguments, lambda it: torch.empty(0, *it.shape[1:], dtype=it.dtype))
        signature = tuple(map(numba.typeof, (0, *_as_arrays(empty))))
        return cached_beside(
            self._loop,
            ("ptx", signature),
            lambda: _to_ptx(_code_of_a_thread(self._function, signature)),
        )

    def _launch(self, device: torch.device, arguments: tuple[Any, ...], is_trial: bool) -> None:
        key = device, *(argument is None for argument in arguments)
        launcher = self._launchers.get(key)
        if launcher and not is_trial:
            launcher.launch(launch_values(arguments))
            return
        launcher = launcher or _Launcher(self.ptx(*arguments), device)
        twins = _mapped(arguments, lambda tensor: tensor.to("cpu", copy=True))
        self._loop(len(twins[0]), *_as_arrays(twins))
        launcher.launch(launch_values(arguments))
        for ours, twin in zip(*(_tensors_in(it, False) for it in (arguments, twins)), strict=True):
            if ours.cpu().numpy().tobytes() != twin.numpy().tobytes():
                raise InputError(
                    f"{device} does not play as the processor does, so it cannot be used: "
                    "try a newer driver, and please report this"
                )
        self._launchers[key] = launcher


def is_card(device: torch.device) -> bool:
    return device.type == "cuda"


def launch_values(arguments: tuple[Any, ...]) -> list[int]:
    """A launch's parameters: the count, and then the arguments as numba's convention has them."""

    def values_of(argument: Any, is_tables: bool = False) -> Iterator[int]:
        if isinstance(argument, Tensor):
            size = TABLE.itemsize if is_tables else argument.element_size()
            shape = argument.shape[:1] if is_tables else argument.shape
            strides = [size * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
            yield from (0, 0, shape.numel(), size, argument.data_ptr(), *shape, *strides)
        elif isinstance(argument, tuple):
            yield from (value for part in argument for value in values_of(part))
        else:
            yield argument or 0

    return [len(arguments[0]), *values_of(arguments[0], True), *values_of(arguments[1:])]


def checked_device(name: Any) -> torch.device:
    """The device of this name, with its index if it is a card."""
    try:
        device = torch.device(name.strip().lower() if isinstance(name, str) else name)
    except (RuntimeError, TypeError) as error:
        raise InputError(f"the device must be 'cpu' or 'cuda', not {name!r}") from error
    if device.type in ("cpu", "meta"):
        return torch.device(device.type)
    if device.type != "cuda":
        raise InputError(f"the tables run on 'cpu' or 'cuda', and not on '{device}'")
    if torch.version.cuda is None:
        raise InputError(f"this torch, {torch.__version__}, is built without CUDA")
    if not torch.cuda.is_available():
        raise InputError(
            f"there is no NVIDIA card, or its driver is older than CUDA {torch.version.cuda}"
        )
    require_extra("cuda", "cuda", "cuda.bindings")
    index = torch.cuda.current_device() if device.index is None else device.index
    if index >= torch.cuda.device_count():
        raise InputError(f"there is no {device}: the cards are {torch.cuda.device_count()}")
    return torch.device("cuda", index)


class _Launcher:
    """One kernel, loaded on one card."""

    def __init__(self, ptx: bytes, device: torch.device) -> None:
        from cuda.bindings import driver

        self._driver, self._device = driver, device
        with torch.cuda.device(device):
            torch.cuda.synchronize()  # This makes torch's context the current one.
            [module] = self._checked(*driver.cuModuleLoadData(ptx + b"\0"))
            [self._function] = self._checked(*driver.cuModuleGetFunction(module, ENTRY.encode()))

    def launch(self, values: list[int]) -> None:
        """Put it in torch's current stream, where a CUDA graph can capture it."""
        grid, block = (-(-values[0] // _THREADS_PER_BLOCK), 1, 1), (_THREADS_PER_BLOCK, 1, 1)
        parameters = tuple(values), (ctypes.c_int64,) * len(values)
        with torch.cuda.device(self._device):
            stream = torch.cuda.current_stream().cuda_stream
            launch = self._driver.cuLaunchKernel
            self._checked(*launch(self._function, *grid, *block, 0, stream, parameters, 0))

    def _checked(self, status: Any, *results: Any) -> tuple[Any, ...]:
        if not status:
            return results
        if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
            raise InputError(f"{self._device} has too little free memory for the tables' code")
        is_code = "PTX" in status.name or "BINARY" in status.name
        advice = ": it takes a card from Turing on, and a driver for CUDA 11 or later"
        raise InputError(f"{self._device} answered {status.name}{advice * is_code}")


def _code_of_a_thread(function: Callable[..., None], signature: Any) -> str:
    """The function in LLVM's language, behind an entry that gives each thread its index."""
    compiled = compile_apart(function, signature)
    code, name = compiled.library.get_llvm_str(), compiled.fndesc.llvm_func_name
    kinds = [str(it.type) for it in llvm.parse_assembly(code).get_function(name).arguments]
    parameters = "".join(f", {kind} %a{number}" for number, kind in enumerate(kinds[3:]))
    code = re.sub(rf"align 4(?=.*!{ALIGNED})", "align 32", code)
    return code + _ENTRY_CODE.format(entry=ENTRY, function=name, parameters=parameters)


def _to_ptx(code: str) -> bytes:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("nvptx64-nvidia-cuda").create_target_machine(opt=3, **_OLDEST)
    module = llvm.parse_assembly(code)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return str(machine.emit_assembly(module)).encode()


def _mapped(value: Any, change: Callable[[Tensor], Any]) -> Any:
    if isinstance(value, tuple):
        return type(value)(_mapped(part, change) for part in value)
    return change(value) if isinstance(value, Tensor) else value


def _as_arrays(arguments: tuple[Any, ...]) -> list[Any]:
    tables, *rest = _mapped(arguments, Tensor.numpy)
    return [
        tables.view(TABLE).reshape(-1),
        *(tuple(it) if isinstance(it, tuple) else it for it in rest),
    ]


def _tensors_in(value: Any, with_scratch: bool = True) -> list[Tensor]:
    if isinstance(value, tuple) and (with_scratch or not isinstance(value, Scratch)):
        return [tensor for part in value for tensor in _tensors_in(part, with_scratch)]
    return [value] if isinstance(value, Tensor) else []
