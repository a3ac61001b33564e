"""Processor instructions for kernels that Numba has no public name for, each with its meaning in Python."""

from typing import Any

from numpy.typing import NDArray

from minrisk._compile import instruction


def _emit_lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from llvmlite import ir

    return builder.cttz(arguments[0], ir.IntType(1)(False))


@instruction(_emit_lowest_bit)
def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of an int64; 64 if there is none."""
    return (word & -word).bit_length() - 1 if word else 64


def _emit_count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@instruction(_emit_count_bits)
def count_bits(word: int) -> int:
    return (word % 2**64).bit_count()


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from llvmlite import ir

    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
    address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
    function_type = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
    builder.call(hint, [address, flag(0), flag(3), flag(1)])  # For reading, into every cache, as data.
    return ir.IntType(64)(0)


@instruction(_emit_prefetch)
def prefetch(array: NDArray[Any], index: Any) -> int:
    """Start to load a contiguous array's element while other work goes on. Any 64-bit index is harmless."""
    return 0
