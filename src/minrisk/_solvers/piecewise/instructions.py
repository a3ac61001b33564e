"""Processor instructions that Numba has no public name for. Importing this loads Numba."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from minrisk._types import Floats


def _lowest_bit(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(False))

    return types.int64(types.int64), emit


def _count_bits(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        function_type = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # For reading, into every cache, as data.

    return types.void(array, types.intp), emit


# The position of the lowest set bit of a word; 64 if there is none.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)

count_bits: Callable[[int], int] = intrinsic(_count_bits)

# Start to load array[index] while other work goes on. An index past the end is harmless.
prefetch: Callable[[Floats, int], None] = intrinsic(_prefetch)
