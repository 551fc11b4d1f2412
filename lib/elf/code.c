#include "elf/code.h"

#include <string.h>

#include "base/bounds.h"

#if defined(__x86_64__)

/* CALL rel32: E8, then the distance from the next instruction. */
enum {
    CALL_BYTES = 5,
    STRIDE = 1
};

static bool is_call(const char *at, uint64_t distance)
{
    uint32_t operand = 0;

    memcpy(&operand, at + 1, sizeof operand);
    return (unsigned char)at[0] == 0xe8 && operand == (uint32_t)(distance - CALL_BYTES);
}

#elif defined(__aarch64__)

/* BL: 100101, then the distance from this instruction in words. */
enum {
    CALL_BYTES = 4,
    STRIDE = 4
};

static bool is_call(const char *at, uint64_t distance)
{
    uint32_t instruction = 0;

    memcpy(&instruction, at, sizeof instruction);
    return instruction == (0x94000000U | (distance / 4 & 0x03ffffffU));
}

#else

enum {
    CALL_BYTES = MAX_SECTION_BYTES,
    STRIDE = MAX_SECTION_BYTES
};

static bool is_call(const char *at, uint64_t distance)
{
    (void)at;
    (void)distance;
    return false;
}

#endif

bool code_calls(struct span code, uint64_t address, uint64_t target)
{
    for (size_t at = 0; at + CALL_BYTES <= code.size && at < MAX_SECTION_BYTES; at += STRIDE)
        if (is_call(code.bytes + at, target - (address + at)))
            return true;
    return false;
}
