"""What a Thumb instruction costs at zero wait states, by the timing tables of Arm's technical reference manuals.

Cortex-M0+: DDI 0484, section 3.3. Cortex-M4: DDI 0439, section 3.3. The Cortex-M3 is the M4 with a slower multiplier.
Where a table gives a range, this takes its middle.
"""

from dataclasses import dataclass
from functools import cache

import capstone
from capstone import arm_const

MODELLED_CPUS = ("cortex-m0plus", "cortex-m3", "cortex-m4")

_LOADS = {"ldr", "ldrb", "ldrh", "ldrsb", "ldrsh"}
_STORES = {"str", "strb", "strh"}
_STACK_LISTS = {"push", "pop", "vpush", "vpop"}
_BASED_LISTS = {"ldm", "ldmdb", "stm", "stmdb", "vldmia", "vldmdb", "vstmia", "vstmdb"}

_M0_CYCLES = dict.fromkeys(("mrs", "msr", "dmb", "dsb", "isb"), 3) | dict.fromkeys(_LOADS | _STORES, 2)
_M4_CYCLES = {
    **dict.fromkeys(("ldrex", "ldrexb", "ldrexh", "strex", "strexb", "strexh"), 2),
    **dict.fromkeys(("ldrd", "strd", "vmla", "vmls", "vnmla", "vnmls", "vfma", "vfms", "vfnma", "vfnms"), 3),
    **dict.fromkeys(("sdiv", "udiv"), 7),
    **dict.fromkeys(("vdiv", "vsqrt"), 14),
}
_M3_CYCLES = _M4_CYCLES | {"mla": 2, "mls": 2, "smull": 4, "umull": 4, "smlal": 5, "umlal": 5}


@dataclass(frozen=True)
class Instruction:
    name: str  # without its condition or width
    registers: tuple[str, ...]  # the operands that are registers, in order
    address_registers: tuple[str, ...]  # the base, and any index

    @property
    def words_moved(self) -> int:
        """By an instruction that takes a list of registers, or by VLDR or VSTR; otherwise 0."""
        if self.name not in _STACK_LISTS | _BASED_LISTS | {"vldr", "vstr"}:
            return 0
        moved = self.registers[1:] if self.name in _BASED_LISTS else self.registers
        return sum(2 if register.startswith("d") else 1 for register in moved)


@cache
def decode(encoding: bytes) -> Instruction:
    decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
    decoder.detail = True
    (found,) = decoder.disasm(encoding, 0)
    registers = [x.reg for x in found.operands if x.type == arm_const.ARM_OP_REG]
    addresses = [r for x in found.operands if x.type == arm_const.ARM_OP_MEM for r in (x.mem.base, x.mem.index) if r]
    return Instruction(found.insn_name(), tuple(map(found.reg_name, registers)), tuple(map(found.reg_name, addresses)))


def cycles(cpu: str, instruction: Instruction, previous: Instruction | None, jumps: bool) -> int:
    """`previous` ran just before it. `jumps` says that the next one to run is not the next in memory."""
    if instruction.words_moved:
        return (3 if jumps else 1) + instruction.words_moved
    if cpu == "cortex-m0plus":
        return 3 if instruction.name == "bl" else 2 if jumps else _M0_CYCLES.get(instruction.name, 1)
    if jumps:
        return 4 if instruction.address_registers else 3
    if instruction.name in _LOADS or (instruction.name in _STORES and len(instruction.address_registers) == 2):
        return 1 if _is_pipelined(instruction, previous) else 2
    if instruction.name == "vmov" and len(instruction.registers) > 2:
        return 2
    return (_M3_CYCLES if cpu == "cortex-m3" else _M4_CYCLES).get(instruction.name, 1)


def _is_pipelined(access: Instruction, previous: Instruction | None) -> bool:
    if previous is None or previous.name not in _LOADS:
        return False
    return previous.registers[0] not in ("pc", *access.address_registers)
