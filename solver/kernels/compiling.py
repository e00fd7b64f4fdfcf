"""How kernels are compiled and cached."""

import functools
import hashlib
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, config, event, types
from numba.extending import intrinsic

from .target import CHECKS_BOUNDS, IS_X86, WIDTH

F = TypeVar("F", bound=Callable[..., Any])

# The modules of the solver whose numbers are compiled into kernels.
CONSTANTS_FROM = ("mechanics.muscle_curves", "units")

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_FLUSH_DENORMALS = 0x8040  # the FTZ and DAZ bits of x86's MXCSR


def stage(function: F) -> F:
    """A part of a kernel; only compiled code can call it."""
    return cast(F, _compiled_once(numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)))


def inlined(function: F) -> F:
    """A stage so small, or so often called, that a call would cost more than its work."""
    return cast(F, _compiled_once(numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)))


def _compiled_once(dispatcher: Any) -> Any:
    """Numba would compile it again, in vain, for a count that starts at zero."""
    resolve = dispatcher.get_call_template

    def for_any_number(arguments: Sequence[types.Type], keywords: Any) -> Any:
        return resolve(
            [types.int64 if isinstance(each, types.IntegerLiteral) else each for each in arguments], keywords
        )

    dispatcher.get_call_template = for_any_number
    return dispatcher


def kernel(function: F) -> F:
    """An entry point from Python. It releases the GIL, and its machine code is kept on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    default = config.CACHE_DIR  # type: ignore[attr-defined]
    config.CACHE_DIR = str(_cache_folder(Path(function.__code__.co_filename).parent))  # type: ignore[attr-defined]
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # nowhere to write: it compiles on every start instead
    finally:
        config.CACHE_DIR = default  # type: ignore[attr-defined]
    return cast(F, compiled)


def switch(stages: Sequence[Callable[..., Any]]) -> Callable[..., Any]:
    """For kernels: a function `(index, a, b)` that calls `stages[index](a, b)`. They return one type."""
    kinds = [types.Dispatcher(each) for each in stages]

    @intrinsic
    def call_one(typing_context: Any, index: Any, first: Any, second: Any) -> Any:
        calls = [typing_context.resolve_function_type(kind, (first, types.unliteral(second)), {}) for kind in kinds]

        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
            result = cgutils.alloca_once(builder, context.get_value_type(call.return_type))
            for number, (kind, each) in enumerate(zip(kinds, calls, strict=True)):
                with builder.if_then(builder.icmp_signed("==", values[0], values[0].type(number))):
                    builder.store(context.get_function(kind, each)(builder, values[1:]), result)
            return builder.load(result)

        return calls[0].return_type(types.int64, *calls[0].args), lower

    return cast(Callable[..., Any], call_one)


def announcing_compilation(message: str) -> Any:
    """A context in which the first compilation, if there is one, prints `message` on standard error."""

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                print(message, file=sys.stderr, flush=True)
            self.said = True

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Announcer())


@functools.cache
def _cache_folder(sources: Path) -> Path:
    # Numba notices edits only to a kernel's own file, and its cache records module names.
    digest = hashlib.sha256(f"{__name__} {WIDTH} {CHECKS_BOUNDS}".encode())
    own = Path(__file__).parent
    paths = [path for folder in (own, sources) for path in sorted(folder.glob("*.py"))]
    for path in (*paths, *(own.parent / f"{name.replace('.', '/')}.py" for name in CONSTANTS_FROM)):
        digest.update(path.read_bytes())
    return _cache_root() / "kernels" / digest.hexdigest()[:16]


def _cache_root() -> Path:
    if chosen := os.environ.get("THEW_CACHE"):
        return Path(chosen)
    usual = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
    return Path(usual or os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")) / "thew"


if TYPE_CHECKING:

    def flush_denormals() -> int: ...
    def restore_float_mode(mode: int) -> None: ...

else:

    def _control_register(builder: ir.IRBuilder, instruction: str, value: ir.Value) -> ir.Value:
        slot = cgutils.alloca_once_value(builder, value)
        if IS_X86:  # elsewhere denormal numbers run at full speed
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{instruction}")
            builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])
        return builder.load(slot)

    @intrinsic
    def flush_denormals(typing_context: Any) -> Any:
        """Treat vanishing numbers as zero on this thread; returns the mode to restore."""

        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
            mode = _control_register(builder, "stmxcsr", cgutils.int32_t(0))
            _control_register(builder, "ldmxcsr", builder.or_(mode, cgutils.int32_t(_FLUSH_DENORMALS)))
            return mode

        return types.int32(), lower

    @intrinsic
    def restore_float_mode(typing_context: Any, mode: Any) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
            _control_register(builder, "ldmxcsr", values[0])
            return context.get_dummy_value()

        return types.none(types.int32), lower
