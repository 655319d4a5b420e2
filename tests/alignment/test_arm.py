"""The vector lookup as it is compiled for Arm, on any machine."""

import llvmlite.binding as llvm
import pytest
from llvmlite import ir

from protassay.alignment import simd


def assembly(triple):
    """Compile a function of three pointers: to the entries, the codes and the result."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module = ir.Module()
    module.triple = triple
    pointer = ir.VectorType(ir.IntType(8), simd.LANES).as_pointer()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [pointer] * 3), "pick")
    builder = ir.IRBuilder(function.append_basic_block())
    entries, codes, result = function.args
    builder.store(simd.pick(builder, builder.load(entries), builder.load(codes)), result)
    builder.ret_void()
    machine = llvm.Target.from_triple(triple).create_target_machine(opt=3)
    return machine.emit_assembly(llvm.parse_assembly(str(module)))


@pytest.mark.parametrize("triple", ["aarch64-unknown-linux-gnu", "arm64-apple-darwin"])
def test_the_lookup_is_two_table_instructions(triple):
    words = [line.split()[0] for line in assembly(triple).splitlines() if line.startswith("\t")]
    instructions = [word.partition(".")[0] for word in words if word[0].isalpha()]
    assert instructions.count("tbl") == 2
    assert len(instructions) < 12
