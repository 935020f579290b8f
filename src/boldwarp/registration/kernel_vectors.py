"""Explicit vector instructions for the alignment kernel. LLVM lowers them to what a processor has.

numba's cache does not notice edits here: touch kernel.py after making one.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import int32_t, intp_t

VECTOR_BITS = 512

Intrinsic: TypeAlias = tuple[Any, Callable[..., Any]]  # a signature, and what emits the code
intrinsic: Any = extending.intrinsic  # callers pass values, where its annotations name types


@intrinsic
def pointer(_: Any, array: types.Array, offset: types.Integer) -> Intrinsic:
    """Point at an element of a contiguous array. Unlike a slice, this counts no references."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[ir.Value]) -> ir.Value:
        return builder.gep(context.make_array(array)(context, builder, values[0]).data, values[1:])

    return types.CPointer(array.dtype)(array, types.intp), emit


@intrinsic
def lanes_of(_: Any, array: Any) -> Intrinsic:
    """The number of the array's elements in a vector, as a constant."""
    return types.intp(array), lambda *_: intp_t(VECTOR_BITS // array.dtype.bitwidth)


class Vectors:
    """Emits instructions on vectors of what the first of `pointers` points at, in which offsets
    are counted too.
    """

    def __init__(self, context: Any, builder: ir.IRBuilder, pointers: Sequence[ir.Value]) -> None:
        self.builder = builder
        # Whether one register holds a vector. Elsewhere registers are scarce, and shifts are slow.
        self.native = "+avx512f" in context.codegen().magic_tuple()[2]
        element = pointers[0].type.pointee
        self._bytes = context.get_abi_sizeof(element)
        self.lanes = VECTOR_BITS // 8 // self._bytes
        self.type = ir.VectorType(element, self.lanes)

    def constant(self, value: float) -> ir.Value:
        return self.type([float(value)] * self.lanes)

    def load(self, base: ir.Value, offset: int) -> ir.Value:
        return self.builder.load(self._address(base, offset), align=self._bytes)

    def store(self, vector: ir.Value, base: ir.Value, offset: int) -> None:
        self.builder.store(vector, self._address(base, offset), align=self._bytes)

    def broadcast(self, base: ir.Value, offset: int) -> ir.Value:
        """Load one number into every lane."""
        return self.splat(self.builder.load(self.builder.gep(base, [intp_t(offset)])))

    def splat(self, scalar: ir.Value) -> ir.Value:
        vector = self.builder.insert_element(self.type(None), scalar, int32_t(0))
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(int32_t, self.lanes)(None))

    def shifted(self, low: ir.Value, high: ir.Value, lane: int) -> ir.Value:
        """Return the lanes from `lane` onwards of the two vectors joined."""
        lanes = ir.VectorType(int32_t, self.lanes)(list(range(lane, lane + self.lanes)))
        return self.builder.shuffle_vector(low, high, lanes)

    def add(self, left: ir.Value, right: ir.Value) -> ir.Value:
        return self.builder.fadd(left, right)

    def multiply_add(self, left: ir.Value, right: ir.Value, total: ir.Value) -> ir.Value:
        product = self.builder.fmul(left, right, flags=["contract"])
        return self.builder.fadd(product, total, flags=["contract"])

    def maximum(self, left: ir.Value, right: ir.Value) -> ir.Value:
        return self.builder.select(self.builder.fcmp_ordered(">", left, right), left, right)

    def at_least(self, left: ir.Value, right: ir.Value) -> ir.Value:
        """Return an integer with a bit set for each lane in which left >= right."""
        lanes = self.builder.fcmp_ordered(">=", left, right)
        return self.builder.zext(self.builder.bitcast(lanes, ir.IntType(self.lanes)), intp_t)

    def keep_order(self) -> None:
        """Stop LLVM from moving loads across this point, where they would spill registers."""
        self.builder.fence("seq_cst", "singlethread")

    def _address(self, base: ir.Value, offset: int) -> ir.Value:
        element = self.builder.gep(base, [intp_t(offset)])
        return self.builder.bitcast(element, self.type.as_pointer())
